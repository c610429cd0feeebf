//! A RetroPad in the DualShock 2's own terms.

use libretro_rs::sys::*;
use tessera_ffi::host::TesseraButton::{self, *};
use tessera_ffi::host::TesseraPad;

use crate::frontend::input::Pad;

const BUTTONS: [(u32, TesseraButton); 16] = [
    (RETRO_DEVICE_ID_JOYPAD_B, TESSERA_BUTTON_CROSS),
    (RETRO_DEVICE_ID_JOYPAD_Y, TESSERA_BUTTON_SQUARE),
    (RETRO_DEVICE_ID_JOYPAD_SELECT, TESSERA_BUTTON_SELECT),
    (RETRO_DEVICE_ID_JOYPAD_START, TESSERA_BUTTON_START),
    (RETRO_DEVICE_ID_JOYPAD_UP, TESSERA_BUTTON_UP),
    (RETRO_DEVICE_ID_JOYPAD_DOWN, TESSERA_BUTTON_DOWN),
    (RETRO_DEVICE_ID_JOYPAD_LEFT, TESSERA_BUTTON_LEFT),
    (RETRO_DEVICE_ID_JOYPAD_RIGHT, TESSERA_BUTTON_RIGHT),
    (RETRO_DEVICE_ID_JOYPAD_A, TESSERA_BUTTON_CIRCLE),
    (RETRO_DEVICE_ID_JOYPAD_X, TESSERA_BUTTON_TRIANGLE),
    (RETRO_DEVICE_ID_JOYPAD_L, TESSERA_BUTTON_L1),
    (RETRO_DEVICE_ID_JOYPAD_R, TESSERA_BUTTON_R1),
    (RETRO_DEVICE_ID_JOYPAD_L2, TESSERA_BUTTON_L2),
    (RETRO_DEVICE_ID_JOYPAD_R2, TESSERA_BUTTON_R2),
    (RETRO_DEVICE_ID_JOYPAD_L3, TESSERA_BUTTON_L3),
    (RETRO_DEVICE_ID_JOYPAD_R3, TESSERA_BUTTON_R3),
];

pub fn dualshock(pad: Pad, rumble: [u16; 2]) -> TesseraPad {
    let held = BUTTONS.iter().filter(|&&(id, _)| pad.held(id));
    let [[left_x, left_y], [right_x, right_y]] =
        pad.sticks.map(|stick| stick.map(|tilt| ((tilt >> 8) + 128) as u8));
    let [large_motor, small_motor] = rumble.map(|strength| (strength >> 8) as u8);
    let buttons = held.map(|&(_, button)| button as u16).sum();
    TesseraPad { buttons, left_x, left_y, right_x, right_y, large_motor, small_motor }
}

pub fn rumble(pad: TesseraPad) -> [u16; 2] {
    [pad.large_motor, pad.small_motor].map(|strength| u16::from(strength) * 0x101)
}
