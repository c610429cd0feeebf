//! A `.glcmd` file of commands for the GL front end.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tessera_gl::{Output, PlayError, Player};
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Content, Io, Position, Result, Step};

/// A file is known by its length and this much of its start.
const IDENTIFYING_BYTES: u64 = 1 << 20;

/// The GS as the front end's output. Scanout is left to the session.
pub struct Screen<'a>(pub &'a mut Gs);

impl Output for Screen<'_> {
    fn gif(&mut self, packets: &[u8]) -> Result<()> {
        self.0.transfer(0, packets);
        Ok(())
    }

    fn read(&mut self, bytes: &mut [u8]) -> Result<()> {
        Ok(self.0.read_fifo(bytes)?)
    }

    fn vsync(&mut self, _: &Privileged) -> Result<()> {
        Ok(())
    }
}

pub struct Commands {
    path: PathBuf,
    identity: u64,
    player: Player,
}

impl Commands {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, mut start) = (File::open(path)?, Vec::new());
        (&file).take(IDENTIFYING_BYTES).read_to_end(&mut start)?;
        Ok(Self {
            path: std::path::absolute(path)?,
            identity: xxh3_64_with_seed(&start, file.metadata()?.len()),
            player: player_at(path, 0)?,
        })
    }
}

/// The front end's state at a frame is known only by running the commands before it.
fn player_at(path: &Path, frame: u64) -> Result<Player> {
    let mut player = Player::commands(File::open(path)?)?;
    player.skip(frame)?;
    if player.frame() != frame {
        return Err(format!("the file has no frame {frame}").into());
    }
    Ok(player)
}

impl Content for Commands {
    fn run_frame(&mut self, gs: &mut Gs, _: &mut Io) -> Result<Step> {
        if self.player.frame() == 0 {
            gs.reset(true);
        }
        match self.player.play_frame(&mut Screen(gs)) {
            Ok(true) => Ok(Step::Frame),
            Ok(false) => Ok(Step::End(None)),
            Err(PlayError::Output(error)) => Err(error),
            Err(fault) => Ok(Step::End(Some(fault.to_string()))),
        }
    }

    fn privileged(&self) -> Privileged {
        tessera_gl::privileged()
    }

    fn restart(&mut self) -> Result<()> {
        self.player = player_at(&self.path, 0)?;
        Ok(())
    }

    fn position(&mut self) -> Option<&mut dyn Position> {
        Some(self)
    }
}

impl Position for Commands {
    fn identity(&self) -> u64 {
        self.identity
    }

    fn bytes(&self) -> usize {
        size_of::<u64>()
    }

    fn save(&mut self, area: &mut [u8]) -> Result<()> {
        area.copy_from_slice(&self.player.frame().to_le_bytes());
        Ok(())
    }

    fn load(&mut self, area: &[u8]) -> Result<()> {
        self.player = player_at(&self.path, u64::from_le_bytes(area.try_into()?))?;
        Ok(())
    }
}
