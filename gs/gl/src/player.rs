//! Plays a file or a script in three stages joined by bounded queues.
//!
//! The client thread parses, the server thread turns commands into GIF packets, and the caller of
//! [`Player::play_frame`] is the display. A stage ends when a queue that it uses is closed.

use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use tessera_model::privileged::Privileged;

use crate::command::{Command, Gl};
use crate::error::Error;
use crate::output::{Discard, Output, OutputError, OutputResult};
use crate::script::Script;
use crate::server::Context;
use crate::{Opcode, file};

/// The most commands from one `SwapBuffers` to the next.
pub const MAX_FRAME_COMMANDS: u64 = 1 << 24;
const BATCH_COMMANDS: usize = 4096;
const QUEUE_LENGTH: usize = 8;
/// A damaged file can hold millions of errors; the rest are only counted.
const LOGGED_ERRORS: u64 = 10;

/// Where a command came from, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Line(u64),
    Command(u64),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Command(number) => write!(f, "command {number}"),
        }
    }
}

/// Why play stopped.
#[derive(Debug, thiserror::Error)]
pub enum PlayError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("not a .glcmd file: it does not start with the TSGLCMD header")]
    NotCommands,
    #[error("the .glcmd file has version {0}; this release reads 1 to {max}", max = file::VERSION)]
    Version(u32),
    #[error("command {0}: the file ends in the middle of it")]
    Truncated(u64),
    #[error("line {line}: {reason}")]
    Syntax { line: u64, reason: String },
    #[error("{place}: {error}")]
    Gl { place: Place, error: Error },
    #[error("{0}: a frame has more than {MAX_FRAME_COMMANDS} commands")]
    LongFrame(Place),
    #[error("{0}")]
    Output(OutputError),
    #[error("a stage of the player stopped unexpectedly")]
    Stage,
}

/// What the client parses.
pub(crate) trait Source {
    /// Appends the commands of the next line or record and gives its number; `None` at the end.
    fn next(&mut self, commands: &mut Vec<Command>) -> Result<Option<u64>, PlayError>;
}

/// Commands, each with the number of its line or record.
type Batch = Result<Vec<(Command, u64)>, PlayError>;

/// What the server asks of the display.
enum Message {
    Gif(Vec<u8>),
    Read(Vec<u8>, SyncSender<Vec<u8>>),
    Vsync(Box<Privileged>),
    Refused(PlayError),
    End(Result<(), PlayError>),
}

/// Plays commands a frame at a time.
pub struct Player {
    /// `None` once play has ended.
    messages: Option<Receiver<Message>>,
    stages: Vec<JoinHandle<()>>,
    frame: u64,
    /// Frames before this one are skipped, so the server need not work on their vertices.
    first_wanted: Arc<AtomicU64>,
    errors: u64,
}

impl Player {
    /// Plays a `.glcmd` file. A command with a GL error is logged and skipped.
    pub fn commands(input: impl Read + Send + 'static) -> Result<Self, PlayError> {
        Self::start(file::Reader::new(input)?, Place::Command)
    }

    /// Plays a script. Any error ends it.
    pub fn script(input: impl Read + Send + 'static) -> Result<Self, PlayError> {
        Self::start(Script::new(input), Place::Line)
    }

    fn start(
        source: impl Source + Send + 'static,
        place: fn(u64) -> Place,
    ) -> Result<Self, PlayError> {
        let (to_server, batches) = sync_channel(QUEUE_LENGTH);
        let (to_display, messages) = sync_channel(QUEUE_LENGTH);
        let stage = |name: &str| thread::Builder::new().name(name.into());
        let client = stage("gl client").spawn(move || client(source, &to_server))?;
        let first_wanted = Arc::<AtomicU64>::default();
        let shared = first_wanted.clone();
        let server = stage("gl server").spawn(move || {
            let end = server(batches, place, &shared, &to_display);
            // Nobody needs to hear of the end once the display has gone.
            let _ = to_display.send(Message::End(end));
        })?;
        Ok(Self {
            messages: Some(messages),
            stages: vec![server, client],
            frame: 0,
            first_wanted,
            errors: 0,
        })
    }

    /// Draws and shows the next frame; false if there is none. After an error there is none.
    pub fn play_frame(&mut self, output: &mut dyn Output) -> Result<bool, PlayError> {
        let result = self.display(output);
        match result {
            Ok(true) => self.frame += 1,
            _ => self.messages = None,
        }
        result
    }

    /// Passes over frames. The next one relies on the GS only for the pixels that it leaves alone.
    pub fn skip(&mut self, frames: u64) -> Result<(), PlayError> {
        let end = self.frame.saturating_add(frames);
        self.first_wanted.store(end, Relaxed);
        while self.frame < end && self.play_frame(&mut Discard::default())? {}
        Ok(())
    }

    /// The frames played or skipped so far.
    pub fn frame(&self) -> u64 {
        self.frame
    }

    /// The commands of a `.glcmd` file that were skipped because of a GL error.
    pub fn errors(&self) -> u64 {
        self.errors
    }

    fn display(&mut self, output: &mut dyn Output) -> Result<bool, PlayError> {
        let Some(messages) = &self.messages else { return Ok(false) };
        loop {
            match messages.recv().or(Err(PlayError::Stage))? {
                Message::Gif(packets) => output.gif(&packets).map_err(PlayError::Output)?,
                Message::Read(mut bytes, reply) => {
                    output.read(&mut bytes).map_err(PlayError::Output)?;
                    reply.send(bytes).or(Err(PlayError::Stage))?;
                }
                Message::Vsync(privileged) => {
                    return output.vsync(&privileged).map(|()| true).map_err(PlayError::Output);
                }
                Message::Refused(error) => {
                    self.errors += 1;
                    if self.errors <= LOGGED_ERRORS {
                        log::warn!("{error}");
                    }
                }
                Message::End(end) => return end.map(|()| false),
            }
        }
    }
}

impl Drop for Player {
    /// Waits for the stages, since a frontend may unload their code next.
    fn drop(&mut self) {
        self.messages = None;
        for stage in self.stages.drain(..) {
            let _ = stage.join();
        }
    }
}

fn client(mut source: impl Source, to_server: &SyncSender<Batch>) {
    let (mut commands, mut batch) = (Vec::new(), Vec::new());
    loop {
        let next = source.next(&mut commands);
        let Ok(Some(number)) = next else {
            let _ = to_server.send(Ok(batch)).and_then(|()| to_server.send(next.map(|_| vec![])));
            return;
        };
        let shown = commands.iter().any(|command| command.opcode == Opcode::SwapBuffers as u8);
        batch.extend(commands.drain(..).map(|command| (command, number)));
        if (shown || batch.len() >= BATCH_COMMANDS)
            && to_server.send(Ok(batch.split_off(0))).is_err()
        {
            return;
        }
    }
}

fn server(
    batches: Receiver<Batch>,
    place: fn(u64) -> Place,
    first_wanted: &AtomicU64,
    to_display: &SyncSender<Message>,
) -> Result<(), PlayError> {
    let mut gl = Context::new(Queue(to_display));
    let refuse = |error, number| match (place(number), error) {
        (place @ Place::Line(_), error) => Err(PlayError::Gl { place, error }),
        (place, error) => to_display
            .send(Message::Refused(PlayError::Gl { place, error }))
            .or(Err(PlayError::Stage)),
    };
    let (mut frame, mut in_frame, mut last) = (0, 0, 0);
    for batch in batches {
        for (command, number) in batch? {
            if command.opcode != Opcode::Vertex as u8 || frame >= first_wanted.load(Relaxed) {
                gl.submit(command);
            }
            last = number;
            match gl.get_error() {
                Some(error) => refuse(error, number)?,
                None if command.opcode == Opcode::SwapBuffers as u8 => {
                    (frame, in_frame) = (frame + 1, 0)
                }
                None => {}
            }
            in_frame += 1;
            if in_frame > MAX_FRAME_COMMANDS {
                return Err(PlayError::LongFrame(place(number)));
            }
        }
        gl.check_output().map_err(PlayError::Output)?;
    }
    gl.conclude().or_else(|error| refuse(error, last))
}

/// The display, as the server sees it.
struct Queue<'a>(&'a SyncSender<Message>);

impl Queue<'_> {
    fn send(&self, message: Message) -> OutputResult {
        self.0.send(message).map_err(|_| PlayError::Stage.into())
    }
}

impl Output for Queue<'_> {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        self.send(Message::Gif(packets.to_vec()))
    }

    fn read(&mut self, bytes: &mut [u8]) -> OutputResult {
        let (reply, answer) = sync_channel(1);
        self.send(Message::Read(bytes.to_vec(), reply))?;
        bytes.copy_from_slice(&answer.recv()?);
        Ok(())
    }

    fn vsync(&mut self, privileged: &Privileged) -> OutputResult {
        self.send(Message::Vsync(Box::new(*privileged)))
    }
}
