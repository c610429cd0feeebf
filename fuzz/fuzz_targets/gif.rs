//! The GIF parser and the work-list builder.

#![no_main]

use tessera_fuzz::{Input, drive, machine};
use tessera_model::reg::{self, Frame, Scissor};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let mut input = Input(data);
    let mut machine = machine(&mut input);
    // Without these most vertices would draw nothing.
    machine.write_register(reg::SCISSOR_1, Scissor::new().with_scax1(2047).with_scay1(2047).into());
    machine.write_register(reg::FRAME_1, Frame::new().with_fbw(10).into());
    drive(&mut machine, &mut input);
});
