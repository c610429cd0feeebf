//! A PCSX2 dump.

use std::path::Path;

use tessera_dump::Player;
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

use super::{Content, Io, Position, Result, Step, file_fault};

pub struct Dump(Player);

impl Dump {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(Player::open_looping(path)?))
    }
}

impl Content for Dump {
    fn run_frame(&mut self, gs: &mut Gs, _: &mut Io) -> Result<Step> {
        Ok(match file_fault(self.0.next_frame(gs))? {
            Ok(tessera_dump::Step::Frame) => Step::Frame,
            Ok(tessera_dump::Step::End) => {
                Step::End(self.0.is_cut_short().then(|| "the dump is cut short".into()))
            }
            Err(fault) => Step::End(Some(fault.to_string())),
        })
    }

    fn privileged(&self) -> Privileged {
        *self.0.privileged()
    }

    fn restart(&mut self) -> Result<()> {
        Ok(self.0.rewind()?)
    }

    fn position(&mut self) -> Option<&mut dyn Position> {
        Some(self)
    }
}

impl Position for Dump {
    fn identity(&self) -> u64 {
        self.0.identity().unwrap_or_default()
    }

    fn bytes(&self) -> usize {
        size_of::<u64>()
    }

    fn save(&mut self, area: &mut [u8]) -> Result<()> {
        area.copy_from_slice(&self.0.frames().to_le_bytes());
        Ok(())
    }

    fn load(&mut self, area: &[u8]) -> Result<()> {
        Ok(self.0.seek(u64::from_le_bytes(area.try_into()?))?)
    }
}
