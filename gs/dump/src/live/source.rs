//! A FIFO or growing file as one writer's bytes after another's.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use super::queue::Queue;

/// How often to look for what the system does not announce.
const TICK: Duration = Duration::from_millis(4);

/// The path, and the file that it named when it was last opened.
pub(super) struct Source {
    writer: Writer,
    used: bool,
}

impl Source {
    pub fn open(path: &Path, queue: Arc<Queue>) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let file = system::open(&path)?;
        let kind = file.metadata()?.file_type();
        if kind.is_dir() {
            return Err(ErrorKind::IsADirectory.into());
        }
        let (file, ended) = (Arc::new(file), Arc::default());
        let writer = Writer { path, file, is_fifo: !kind.is_file(), queue, ended };
        Ok(Self { writer, used: false })
    }

    /// Waits until a writer has sent something, or the queue is closed.
    pub fn next_writer(&mut self) -> io::Result<Writer> {
        let writer = &mut self.writer;
        // A FIFO stays open between writers, so that the next never finds it without a reader.
        let mut stale = std::mem::replace(&mut self.used, true) && !writer.is_fifo;
        while !writer.queue.is_closed() {
            if stale || writer.is_replaced()? {
                let Ok(file) = system::open(&writer.path) else {
                    sleep(TICK);
                    continue;
                };
                writer.is_fifo = !file.metadata()?.is_file();
                (writer.file, stale) = (Arc::new(file), false);
            }
            if writer.queue.wait_for_demand(TICK) {
                if writer.has_bytes()? {
                    break;
                }
                sleep(TICK);
            }
        }
        Ok(Writer { ended: Arc::default(), ..writer.clone() })
    }
}

/// One writer's bytes. Reads wait for the writer and for the queue, and end when either is gone.
#[derive(Clone)]
pub(super) struct Writer {
    path: PathBuf,
    file: Arc<File>,
    is_fifo: bool,
    queue: Arc<Queue>,
    /// Once a read has met the end, whatever follows is the next writer's.
    ended: Arc<AtomicBool>,
}

impl Writer {
    fn has_bytes(&self) -> io::Result<bool> {
        if self.is_fifo {
            Ok(system::poll(&self.file, Duration::ZERO).has_bytes)
        } else {
            Ok(self.file.metadata()?.len() != 0)
        }
    }

    /// Whether the path now names another file.
    fn is_replaced(&self) -> io::Result<bool> {
        let open = self.file.metadata()?;
        Ok(self.path.metadata().is_ok_and(|named| !system::is_same(&open, &named)))
    }

    /// Whether a file's next writer has begun, by emptying it or by making a new one.
    fn is_rewritten(&self) -> io::Result<bool> {
        Ok(self.file.metadata()?.len() < (&*self.file).stream_position()? || self.is_replaced()?)
    }

    fn wait_and_read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.queue.is_closed() && (self.is_fifo || !self.is_rewritten()?) {
            // What a vanished writer left is taken at once, lest the next one's bytes join it.
            let left = self.is_fifo && system::poll(&self.file, Duration::ZERO).hung_up;
            if !left && !self.queue.wait_for_demand(TICK) {
                continue;
            }
            match self.file.read(buffer) {
                Ok(0) if !self.is_fifo => sleep(TICK),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    system::poll(&self.file, TICK);
                }
                result => return result,
            }
        }
        Ok(0)
    }
}

impl Read for Writer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || self.ended.load(Relaxed) {
            return Ok(0);
        }
        self.wait_and_read(buffer).inspect(|&count| self.ended.store(count == 0, Relaxed))
    }
}

#[derive(Default)]
struct Readiness {
    has_bytes: bool,
    hung_up: bool,
}

#[cfg(unix)]
mod system {
    use std::fs::Metadata;
    use std::os::unix::fs::MetadataExt;

    use rustix::event::{PollFd, PollFlags};
    use rustix::fs::{Mode, OFlags};

    use super::*;

    /// Opens without waiting for a FIFO's writer.
    pub fn open(path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    pub fn poll(file: &File, timeout: Duration) -> Readiness {
        let mut watched = [PollFd::new(file, PollFlags::IN)];
        if rustix::event::poll(&mut watched, timeout.try_into().ok().as_ref()).is_err() {
            return Readiness::default();
        }
        let events = watched[0].revents();
        Readiness {
            has_bytes: events.contains(PollFlags::IN),
            hung_up: events.contains(PollFlags::HUP),
        }
    }

    pub fn is_same(a: &Metadata, b: &Metadata) -> bool {
        (a.dev(), a.ino()) == (b.dev(), b.ino())
    }
}

/// Only growing files are followed here.
#[cfg(not(unix))]
mod system {
    use std::fs::Metadata;

    use super::*;

    pub fn open(path: &Path) -> io::Result<File> {
        let file = File::open(path)?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(ErrorKind::Unsupported.into()) }
    }

    pub fn poll(_: &File, _: Duration) -> Readiness {
        Readiness::default()
    }

    pub fn is_same(a: &Metadata, b: &Metadata) -> bool {
        a.created().ok() == b.created().ok()
    }
}
