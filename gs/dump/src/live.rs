//! Plays a stream while another program writes it.

mod queue;
mod source;

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::thread::JoinHandle;

use tessera_model::privileged::Privileged;

use self::queue::{Message, Queue};
use self::source::Source;
use crate::{Dispatcher, Error, Packet, PlayError, Reader, Start, Target};

/// Packets go to the caller at each Vsync, or sooner in batches of this size.
const BATCH_BYTES: usize = 1 << 20;

/// A FIFO or a growing file, read on a thread of its own.
///
/// No call waits for the writer; a writer that runs ahead waits for the caller. Each new writer
/// starts from power-on, or from its header if it sends a whole dump.
pub struct Live {
    queue: Arc<Queue>,
    thread: Option<JoinHandle<()>>,
    dispatcher: Dispatcher,
    connected: bool,
}

impl Live {
    /// Whether `path` is a FIFO or is named `.gsstream`.
    pub fn is_stream(path: &Path) -> bool {
        crate::reader::may_be_raw(path)
    }

    /// Starts reading `path`, which must exist but needs no writer yet.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let queue = Arc::new(Queue::default());
        let source = Source::open(path, queue.clone())?;
        let shared = queue.clone();
        let thread = std::thread::Builder::new()
            .name("tessera-stream".into())
            .spawn(move || serve(source, &shared))?;
        let dispatcher = Dispatcher::new(&Start::default());
        Ok(Self { queue, thread: Some(thread), dispatcher, connected: false })
    }

    /// The privileged registers, for scanout.
    pub fn privileged(&self) -> &Privileged {
        self.dispatcher.privileged()
    }

    /// Whether what has been played so far ends with a writer that is still there.
    pub fn is_connected(&self) -> bool {
        self.connected
    }

    /// Plays what has arrived, up to a Vsync, and returns whether it reached one. `fifo` gets the
    /// bytes that ReadFIFO2 packets return.
    ///
    /// [`PlayError::Dump`] concerns one writer only: keep calling, and the next is picked up.
    pub fn next_frame<T: Target>(
        &mut self,
        target: &mut T,
        mut fifo: impl FnMut(&[u8]),
    ) -> Result<bool, PlayError<T::Error>> {
        // A fast writer that never sends a Vsync must not hold the caller.
        for _ in 0..queue::MESSAGES {
            match self.queue.pop() {
                None => break,
                Some(Message::Start(start)) => {
                    self.connected = true;
                    self.dispatcher.load(&start, true, target).map_err(PlayError::Target)?;
                }
                Some(Message::Packets { bytes, ends_frame }) => {
                    let mut rest = &bytes[..];
                    while let Some(packet) = rest.split_off(..Packet::size(rest)?) {
                        self.dispatcher.dispatch(Packet::decode(packet), target, &mut fifo)?;
                    }
                    self.queue.recycle(bytes);
                    if ends_frame {
                        return Ok(true);
                    }
                }
                Some(Message::End(result)) => {
                    self.connected = false;
                    result?;
                }
            }
        }
        Ok(false)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.queue.close();
        // The thread must be gone before a frontend unloads the library.
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Reads one writer after another.
fn serve(mut source: Source, queue: &Queue) {
    while !queue.is_closed() {
        let result = source.next_writer().map_err(Error::from).and_then(|mut writer| {
            let result = forward(writer.clone(), queue);
            if result.is_ok() {
                return result;
            }
            // A stream has nothing to find its place by, and closing it would kill the writer.
            queue.push(Message::End(result));
            io::copy(&mut writer, &mut io::sink()).map(drop).map_err(Error::from)
        });
        queue.push(Message::End(result));
    }
}

/// Queues the whole packets of one writer.
fn forward(writer: source::Writer, queue: &Queue) -> Result<(), Error> {
    let mut reader = Reader::new(writer, true)?;
    if queue.is_closed() {
        return Ok(());
    }
    queue.push(Message::Start(Box::new(reader.start().clone())));
    let mut bytes = queue.spare();
    while !queue.is_closed() {
        let Some(packet) = reader.next_bytes()? else { break };
        let ends_frame = Packet::decode(packet) == Packet::Vsync;
        bytes.extend_from_slice(packet);
        if ends_frame || bytes.len() >= BATCH_BYTES {
            let bytes = std::mem::replace(&mut bytes, queue.spare());
            queue.push(Message::Packets { bytes, ends_frame });
        }
    }
    queue.push(Message::Packets { bytes, ends_frame: false });
    Ok(())
}
