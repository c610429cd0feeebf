//! Turns a fuzzer's bytes into calls on a machine that has no GPU.

use tessera_model::memory::{Buffer, Psm, Rect};
use tessera_model::reg;
use tessera_model::sampling::Sampling;
use tessera_model::work::{Discard, Limits};
use tessera_model::{Machine, Settings};

/// The input, followed by as many zeros as are asked for.
pub struct Input<'a>(pub &'a [u8]);

impl<'a> Input<'a> {
    /// Up to `count` bytes.
    pub fn bytes(&mut self, count: usize) -> &'a [u8] {
        self.0.split_off(..count.min(self.0.len())).unwrap_or_default()
    }

    /// A little-endian number of `count` bytes.
    pub fn number(&mut self, count: usize) -> u64 {
        self.bytes(count).iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.number(if bound > 256 { 2 } else { 1 }) as u32 % bound
    }
}

fn settings(choice: u32) -> Settings {
    let sampling = Sampling::new(1 << (choice % 5), 1 << (choice / 5 % 3));
    Settings { sampling, ..Settings::default() }
}

/// A machine with the settings and limits that the next byte chooses.
pub fn machine(input: &mut Input) -> Machine<Discard> {
    let choice = input.below(256);
    let mut machine = Machine::new(Discard::default(), settings(choice));
    if choice >= 128 {
        machine.set_limits(Limits::SMALLEST);
    }
    machine
}

/// Uses up the input. Half of the opcodes are register addresses, which keeps draws within reach.
pub fn drive(machine: &mut Machine<Discard>, input: &mut Input) {
    while !input.0.is_empty() {
        match input.below(256) as u8 {
            address @ 0..0x80 => machine.write_register(address, input.number(8)),
            0x80..0xC0 => machine.write_register(reg::XYZ2, input.number(4)),
            path @ 0xC0..0xE0 => {
                let quadwords = input.below(64) as usize;
                machine.transfer(usize::from(path % 4), input.bytes(16 * quadwords));
            }
            fill @ 0xE0..0xE8 => machine.write_image(&vec![fill; input.number(2) as usize]),
            0xE8..0xF0 => machine.read_fifo(&mut vec![0; input.number(2) as usize]),
            // A few writes over and over, each time with other values, fill the arenas.
            0xF0 => {
                let mut writes = [(); 4].map(|()| [1, 8, 4].map(|bytes| input.number(bytes)));
                for _ in 0..input.below(2048) {
                    for [address, value, step] in &mut writes {
                        machine.write_register(*address as u8, *value);
                        *value = value.wrapping_add(*step);
                    }
                }
            }
            0xF1 => {
                let settings = settings(input.below(256));
                machine.configure(settings, |_| settings);
            }
            0xF2..0xFC => {
                let psm = Psm::from_bits(input.below(32) as u8);
                let buffer = Buffer::new(32 * input.below(512), input.below(64), psm);
                let [x, y, width, height] = [(); 4].map(|()| input.below(2048));
                machine.prepare_display(buffer, Rect::sized(x, y, width, height));
                machine.end_frame();
            }
            0xFC => machine.abandon_tag(0),
            0xFD => _ = machine.clut(),
            0xFE => machine.reset(false),
            0xFF => machine.flush(),
        }
    }
    machine.flush();
}
