//! The built-in tour of the GL front end, stepped and orbited with the pad.

use libretro_rs::sys;
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

use super::commands::Screen;
use super::{Content, Io, Position, Result, Step};
use crate::frontend::input::Pad;

/// How far a stick must move to count as a press.
const STICK_THRESHOLD: i16 = 0x4000;

pub struct Tour(tessera_gl::Tour);

impl Tour {
    pub fn new() -> Self {
        Self(tessera_gl::Tour::new())
    }
}

fn controls(pad: Pad) -> tessera_gl::Pad {
    let [x, y] = pad.sticks[0];
    let any = |buttons: &[u32]| buttons.iter().any(|&button| pad.held(button));
    tessera_gl::Pad {
        previous: any(&[sys::RETRO_DEVICE_ID_JOYPAD_L, sys::RETRO_DEVICE_ID_JOYPAD_B]),
        next: any(&[sys::RETRO_DEVICE_ID_JOYPAD_R, sys::RETRO_DEVICE_ID_JOYPAD_A]),
        left: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_LEFT) || x < -STICK_THRESHOLD,
        right: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_RIGHT) || x > STICK_THRESHOLD,
        up: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_UP) || y < -STICK_THRESHOLD,
        down: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_DOWN) || y > STICK_THRESHOLD,
        zoom_in: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_X),
        zoom_out: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_Y),
        pause: pad.held(sys::RETRO_DEVICE_ID_JOYPAD_START),
    }
}

impl Content for Tour {
    fn run_frame(&mut self, gs: &mut Gs, io: &mut Io) -> Result<Step> {
        self.0.draw_frame(controls(io.pads[0]), &mut Screen(gs))?;
        Ok(Step::Frame)
    }

    fn privileged(&self) -> Privileged {
        tessera_gl::privileged()
    }

    fn restart(&mut self) -> Result<()> {
        self.0.set_position(Default::default());
        Ok(())
    }

    /// Every frame of the tour sends all that it needs.
    fn recover(&mut self) -> Result<()> {
        Ok(())
    }

    fn position(&mut self) -> Option<&mut dyn Position> {
        Some(self)
    }
}

impl Position for Tour {
    fn identity(&self) -> u64 {
        u64::from_le_bytes(*b"the tour")
    }

    fn bytes(&self) -> usize {
        tessera_gl::Tour::POSITION_BYTES
    }

    fn save(&mut self, area: &mut [u8]) -> Result<()> {
        area.copy_from_slice(&self.0.position());
        Ok(())
    }

    fn load(&mut self, area: &[u8]) -> Result<()> {
        self.0.set_position(area.try_into()?);
        Ok(())
    }
}
