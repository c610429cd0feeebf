//! Two DualShock 2 pads on RetroPads.

use std::array::from_fn;
use std::ffi::{CStr, c_uint};
use std::ptr;

use libretro_rs::sys;

use super::{callbacks, environment, query};

pub const PADS: usize = 2;

/// The DualShock 2's name for each RetroPad button, by `RETRO_DEVICE_ID_JOYPAD_*`.
#[rustfmt::skip]
const BUTTONS: [&CStr; 16] = [
    c"Cross", c"Square", c"Select", c"Start", c"D-Pad Up", c"D-Pad Down", c"D-Pad Left",
    c"D-Pad Right", c"Circle", c"Triangle", c"L1", c"R1", c"L2", c"R2", c"L3", c"R3",
];
const AXES: [[&CStr; 2]; 2] =
    [[c"Left Stick X", c"Left Stick Y"], [c"Right Stick X", c"Right Stick Y"]];

#[derive(Clone, Copy, Debug, Default)]
pub struct Pad {
    /// A bit for each `RETRO_DEVICE_ID_JOYPAD_*`.
    pub buttons: u16,
    /// The left and the right stick, as X to the right and Y downwards.
    pub sticks: [[i16; 2]; 2],
}

impl Pad {
    pub fn held(&self, button: c_uint) -> bool {
        self.buttons >> button & 1 != 0
    }
}

/// What the frontend offers for input.
#[derive(Clone, Copy)]
pub struct Input {
    bitmasks: bool,
    rumble: sys::retro_set_rumble_state_t,
}

impl Input {
    /// Also names the buttons in the frontend's menu.
    pub fn connect() -> Self {
        let buttons = (0..).zip(BUTTONS).map(|(id, name)| (sys::RETRO_DEVICE_JOYPAD, 0, id, name));
        let axes = (0..).zip(AXES).flat_map(|(stick, names)| {
            (0..).zip(names).map(move |(id, name)| (sys::RETRO_DEVICE_ANALOG, stick, id, name))
        });
        let controls = buttons.chain(axes);
        let mut descriptors: Vec<_> = (0..PADS as c_uint)
            .flat_map(|port| controls.clone().map(move |control| (port, control)))
            .map(|(port, (device, index, id, name))| (port, device, index, id, name.as_ptr()))
            .chain([(0, 0, 0, 0, ptr::null())])
            .map(|(port, device, index, id, description)| sys::retro_input_descriptor {
                port,
                device,
                index,
                id,
                description,
            })
            .collect();
        let rumble = sys::retro_rumble_interface { set_rumble_state: None };
        // SAFETY: each command gets the type that `libretro.h` names; a null description ends the
        // array, and the names are static.
        unsafe {
            environment(sys::RETRO_ENVIRONMENT_SET_INPUT_DESCRIPTORS, descriptors.as_mut_ptr());
            Self {
                bitmasks: query(sys::RETRO_ENVIRONMENT_GET_INPUT_BITMASKS, false).is_some(),
                rumble: query(sys::RETRO_ENVIRONMENT_GET_RUMBLE_INTERFACE, rumble)
                    .and_then(|interface| interface.set_rumble_state),
            }
        }
    }

    pub fn poll(self) -> [Pad; PADS] {
        let callbacks = callbacks();
        let (Some(poll), Some(state)) = (callbacks.input_poll, callbacks.input_state) else {
            return Default::default();
        };
        // SAFETY: the callback takes no arguments.
        unsafe { poll() };
        from_fn(|port| {
            // SAFETY: the callback takes only numbers.
            let read = |device, index, id| unsafe { state(port as c_uint, device, index, id) };
            let button = |id| read(sys::RETRO_DEVICE_JOYPAD, 0, id) as u16;
            let axis = |stick, id| read(sys::RETRO_DEVICE_ANALOG, stick as c_uint, id as c_uint);
            Pad {
                buttons: if self.bitmasks {
                    button(sys::RETRO_DEVICE_ID_JOYPAD_MASK)
                } else {
                    (0..16).map(|id| u16::from(button(id) != 0) << id).sum()
                },
                sticks: from_fn(|stick| from_fn(|id| axis(stick, id))),
            }
        })
    }

    /// Sets those of each pad's large and small motor that differ from `before`.
    pub fn rumble(self, before: [[u16; 2]; PADS], now: [[u16; 2]; PADS]) {
        let Some(set) = self.rumble else { return };
        for (port, motor) in (0..PADS).flat_map(|port| [(port, 0), (port, 1)]) {
            if before[port][motor] != now[port][motor] {
                // SAFETY: the callback takes only numbers; effect 0 is the strong motor.
                unsafe { set(port as c_uint, motor as _, now[port][motor]) };
            }
        }
    }
}
