//! A module's part of the core's save state.
//!
//! | Offset | Little-endian field |
//! |---|---|
//! | 0 | The privileged side of the GS, with its own version |
//! | 184 | u32 reset that the renderer is owed: none, registers, everything |
//! | 188 | u32 bytes of the module's state, which follows |

use tessera_ffi::Reset;
use tessera_model::bus::Bus;

use super::Module;
use super::library::States;
use crate::content::{Position, Result};
use crate::state::UNSUPPORTED;

const HEADER_BYTES: usize = Bus::STATE_BYTES + 8;
const RESETS: [Reset; 3] = [Reset::Nothing, Reset::Registers, Reset::Everything];
const DAMAGED: &str = "the module's part of it is damaged";

impl Module {
    fn states(&self) -> Result<States> {
        Ok(self.library.states.ok_or(UNSUPPORTED)?)
    }
}

impl Position for Module {
    fn identity(&self) -> u64 {
        self.identity
    }

    fn bytes(&self) -> usize {
        HEADER_BYTES + self.state_room.unwrap_or(0)
    }

    fn save(&mut self, area: &mut [u8]) -> Result<()> {
        let (save, instance) = (self.states()?.save, self.instance()?);
        let (header, room) = area.split_at_mut(HEADER_BYTES);
        let mut bytes = room.len();
        // SAFETY: the instance is the module's, and `bytes` is the room that there is.
        unsafe { self.library.check(save(instance, room.as_mut_ptr().cast(), &mut bytes)) }?;
        room.get_mut(bytes..).ok_or("the module's state is larger than it said")?.fill(0);
        let (bus, reset) = self.unit(|unit| (unit.bus.save_state(), unit.owed_reset))?;
        let words = [reset as u32, bytes as u32].map(u32::to_le_bytes);
        header.copy_from_slice(&[&bus[..], words.as_flattened()].concat());
        Ok(())
    }

    fn load(&mut self, area: &[u8]) -> Result<()> {
        let (load, instance) = (self.states()?.load, self.instance()?);
        let (bus, rest) = area.split_first_chunk().ok_or(DAMAGED)?;
        let bus = Bus::from_state(bus)?;
        let [reset, bytes] =
            rest.as_chunks().0.first_chunk().ok_or(DAMAGED)?.map(u32::from_le_bytes);
        let reset = *RESETS.get(reset as usize).ok_or(DAMAGED)?;
        let state = area[HEADER_BYTES..].get(..bytes as usize).ok_or(DAMAGED)?;
        // SAFETY: the instance is the module's.
        unsafe { self.library.check(load(instance, state.as_ptr().cast(), state.len())) }?;
        self.unit(|unit| (unit.bus, unit.owed_reset) = (bus, reset))
    }
}
