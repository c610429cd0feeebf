//! Vertex data, which is most of any stream: tight loops for the common tags.

use super::Machine;
use crate::context::Registers;
use crate::gif::{self, Sink, Tag, descriptor, flg};
use crate::reg::{FOG, RGBAQ, RGBAQ_ALIAS, ST, UV, XYZ2, XYZ3, XYZF2, XYZF3};
use crate::vertex::{Cursor, Queue, Vertex};
use crate::work::Backend;

#[inline(always)]
pub const fn is_vertex_register(address: u8) -> bool {
    matches!(address, RGBAQ | ST | UV | XYZF2 | XYZ2 | FOG | XYZF3 | XYZ3 | RGBAQ_ALIAS)
}

/// Just the state that vertex registers change, small enough to stay in the CPU's registers.
struct Kicker<'a> {
    attributes: Vertex,
    q_latch: u32,
    cursor: Cursor,
    queue: &'a mut Queue,
}

impl Sink for Kicker<'_> {
    #[inline(always)]
    fn write(&mut self, address: u8, value: u64) {
        let (low, high) = (value as u32, (value >> 32) as u32);
        let vertex = &mut self.attributes;
        match address {
            RGBAQ | RGBAQ_ALIAS => (vertex.rgba, vertex.q) = (low, high),
            ST => (vertex.s, vertex.t) = (low, high),
            UV => vertex.uv = low & 0x3FFF_3FFF,
            FOG => vertex.fog = high >> 24,
            XYZF2 | XYZF3 => {
                vertex.fog = high >> 24;
                let vertex = Vertex { xy: low, z: high & 0xFF_FFFF, ..*vertex };
                self.queue.push(&mut self.cursor, vertex, address == XYZF2);
            }
            _ => {
                let vertex = Vertex { xy: low, z: high, ..*vertex };
                self.queue.push(&mut self.cursor, vertex, address == XYZ2);
            }
        }
    }

    /// Loops of vertex registers hold no IMAGE data.
    fn image(&mut self, _: &[u8]) {}

    #[inline(always)]
    fn q_latch(&mut self) -> &mut u32 {
        &mut self.q_latch
    }
}

/// A tag's descriptors as one number, the first in the low bits.
const fn layout<const N: usize>(descriptors: [u8; N]) -> u64 {
    let (mut bits, mut i) = (0, 0);
    while i < N {
        bits |= (descriptors[i] as u64) << (4 * i);
        i += 1;
    }
    bits
}

impl<B: Backend> Machine<B> {
    /// Runs `work`, which may kick `room` vertices, on the vertex registers and the queue.
    #[inline(always)]
    fn kick(&mut self, room: usize, work: impl FnOnce(&mut Kicker)) {
        if self.queue.cursor.room() < room {
            self.drain();
        }
        let (attributes, cursor) = (Vertex::new(&self.registers, 0, 0), self.queue.cursor);
        let mut kicker =
            Kicker { attributes, q_latch: self.q_latch, cursor, queue: &mut self.queue };
        work(&mut kicker);
        let Kicker { attributes, q_latch, cursor, .. } = kicker;
        (self.queue.cursor, self.q_latch) = (cursor, q_latch);
        store(&mut self.registers, &attributes);
    }

    #[inline(always)]
    pub(super) fn write_vertex_register(&mut self, address: u8, value: u64) {
        self.kick(1, |kicker| kicker.write(address, value));
    }

    /// Runs `each` on every loop of `data`, a batch at a time. A loop kicks at most `kicks` times.
    #[inline(always)]
    fn run(&mut self, data: &[u8], bytes: usize, kicks: usize, each: impl Fn(&mut Kicker, &[u8])) {
        let mut rest = data;
        while !rest.is_empty() {
            self.kick(kicks, |kicker| {
                let (now, later) =
                    rest.split_at(rest.len().min(kicker.cursor.room() / kicks * bytes));
                now.chunks_exact(bytes).for_each(|items| each(kicker, items));
                rest = later;
            });
        }
    }

    /// Loops with one kick, whose descriptors the compiler knows.
    #[inline(never)]
    fn known_loops<const N: usize, const LAYOUT: u64>(&mut self, packed: bool, data: &[u8]) {
        if packed {
            self.run(data, 16 * N, 1, |kicker, items| perform(kicker, true, LAYOUT, N, items));
        } else {
            self.run(data, 8 * N, 1, |kicker, items| perform(kicker, false, LAYOUT, N, items));
        }
    }

    /// Takes whole loops if they write only vertex registers.
    #[inline]
    pub(super) fn vertex_loops(&mut self, tag: Tag, descriptors: u64, data: &[u8]) -> bool {
        let (count, packed) = (tag.descriptors() as usize, tag.flg() == flg::PACKED);
        let descriptors = descriptors & u64::MAX >> (64 - 4 * count);
        let kind = |i: usize| (descriptors >> (4 * i)) as u8 & 15;
        if !(0..count).all(|i| is_vertex_register(kind(i)) || kind(i) == descriptor::NOP) {
            return false;
        }
        macro_rules! known {
            ($([$($descriptor:ident),*])*) => {$(
                if descriptors == layout([$($descriptor),*]) {
                    const N: usize = [$($descriptor),*].len();
                    self.known_loops::<N, { layout([$($descriptor),*]) }>(packed, data);
                    return true;
                }
            )*};
        }
        known! {
            [ST, RGBAQ, XYZF2] [ST, RGBAQ, XYZ2] [UV, RGBAQ, XYZF2] [UV, RGBAQ, XYZ2]
            [RGBAQ, ST, XYZ2] [RGBAQ, UV, XYZ2] [RGBAQ, XYZF2] [RGBAQ, XYZ2]
        }
        let bytes = count * if packed { 16 } else { 8 };
        self.run(data, bytes, count, |kicker, items| {
            perform(kicker, packed, descriptors, count, items)
        });
        true
    }
}

/// Performs one loop.
#[inline(always)]
fn perform(kicker: &mut Kicker, packed: bool, descriptors: u64, count: usize, items: &[u8]) {
    let mut item = |i: usize| {
        let descriptor = (descriptors >> (4 * i)) as u8 & 15;
        if packed {
            gif::unpack(descriptor, &items.as_chunks().0[i], kicker);
        } else {
            gif::unlist(descriptor, u64::from_le_bytes(items.as_chunks().0[i]), kicker);
        }
    };
    (0..count).for_each(&mut item);
}

/// Puts a vertex's attributes back in their registers.
#[inline(always)]
fn store(registers: &mut Registers, vertex: &Vertex) {
    let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    registers.rgbaq = join(vertex.rgba, vertex.q).into();
    registers.st = join(vertex.s, vertex.t).into();
    registers.uv = join(vertex.uv, 0).into();
    registers.fog = join(0, vertex.fog << 24).into();
}
