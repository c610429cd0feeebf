//! Everything that the commands can play, behind one way to ask for a frame.

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tessera_dump::{Live, PlayError, Player, Start, Step, Target};
use tessera_gl::{Output, OutputResult};
use tessera_model::privileged::Privileged;

/// A target whose errors can be reported.
pub trait Reporting: Target<Error: Error + Send + Sync + 'static> {}

impl<T: Target<Error: Error + Send + Sync + 'static>> Reporting for T {}

enum Source {
    Dump(Box<Player>),
    Live(Box<Live>),
    Gl(tessera_gl::Player),
}

pub struct Content {
    path: PathBuf,
    source: Source,
}

/// A file's name without its folder and its dump suffixes.
pub fn name(path: &Path) -> String {
    let mut name = Path::new(path.file_name().unwrap_or(path.as_os_str()));
    for suffixes in [&["zst", "xz"][..], &["gs", "gsstream", "glcmd"]] {
        if has_suffix(name, suffixes) {
            name = name.file_stem().map_or(name, Path::new);
        }
    }
    name.to_string_lossy().into_owned()
}

fn has_suffix(path: &Path, suffixes: &[&str]) -> bool {
    path.extension()
        .is_some_and(|end| suffixes.iter().any(|suffix| end.eq_ignore_ascii_case(suffix)))
}

pub fn cannot_play(path: &Path) -> String {
    format!("cannot play {path:?}")
}

impl Content {
    /// A dump, a `.glcmd` file, or a raw stream up to its end.
    pub fn open(path: &Path) -> Result<Self> {
        Self::new(path, || match has_suffix(path, &["glcmd"]) {
            true => Ok(Source::Gl(tessera_gl::Player::commands(File::open(path)?)?)),
            false => Ok(Source::Dump(Box::new(Player::open(path)?))),
        })
    }

    /// A GL script, or the `.glcmd` file of one.
    pub fn script(path: &Path) -> Result<Self> {
        if has_suffix(path, &["glcmd"]) {
            return Self::open(path);
        }
        Self::new(path, || Ok(Source::Gl(tessera_gl::Player::script(File::open(path)?)?)))
    }

    /// A stream that never ends: it waits for more, and for the next writer.
    pub fn follow(path: &Path) -> Result<Self> {
        Self::new(path, || Ok(Source::Live(Box::new(Live::open(path)?))))
    }

    fn new(path: &Path, open: impl FnOnce() -> Result<Source>) -> Result<Self> {
        Ok(Self { path: path.into(), source: open().with_context(|| cannot_play(path))? })
    }

    pub fn name(&self) -> String {
        name(&self.path)
    }

    /// The player, if this is a dump or a finite stream.
    pub fn player(&self) -> Option<&Player> {
        match &self.source {
            Source::Dump(player) => Some(player),
            _ => None,
        }
    }

    pub fn start(&self) -> Option<&Start> {
        self.player().map(Player::start)
    }

    /// Puts `target` in the initial state now, rather than with the first frame.
    pub fn load(&mut self, target: &mut impl Reporting) -> Result<()> {
        match &mut self.source {
            Source::Dump(player) => Ok(player.load(target)?),
            _ => Ok(()),
        }
    }

    /// Plays up to the next Vsync and returns its privileged registers, or `None` at the end.
    /// `fifo` gets the bytes that are read back.
    pub fn next_frame(
        &mut self,
        target: &mut impl Reporting,
        mut fifo: impl FnMut(&[u8]),
    ) -> Result<Option<Privileged>> {
        let result: Result<_> = match &mut self.source {
            Source::Dump(player) => match player.next_frame_reading(target, fifo) {
                Ok(step) => Ok((step == Step::Frame).then(|| *player.privileged())),
                Err(error) => Err(error.into()),
            },
            Source::Live(live) => loop {
                match live.next_frame(target, &mut fifo) {
                    Ok(true) => break Ok(Some(*live.privileged())),
                    Ok(false) => std::thread::sleep(Duration::from_millis(1)),
                    Err(PlayError::Dump(error)) => log::warn!("waiting for a new writer: {error}"),
                    Err(error) => break Err(error.into()),
                }
            },
            Source::Gl(player) => {
                let mut output = GlOutput { target, fifo, shown: None };
                player.play_frame(&mut output).map(|_| output.shown).map_err(Into::into)
            }
        };
        result.with_context(|| cannot_play(&self.path))
    }
}

struct GlOutput<'a, T, F> {
    target: &'a mut T,
    fifo: F,
    shown: Option<Privileged>,
}

impl<T: Reporting, F: FnMut(&[u8])> Output for GlOutput<'_, T, F> {
    fn gif(&mut self, packets: &[u8]) -> OutputResult {
        self.target.transfer(3, packets);
        Ok(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> OutputResult {
        self.target.read_fifo(bytes)?;
        (self.fifo)(bytes);
        Ok(())
    }

    fn vsync(&mut self, privileged: &Privileged) -> OutputResult {
        self.shown = Some(*privileged);
        Ok(())
    }
}
