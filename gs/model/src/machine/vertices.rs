//! Vertex data, which is most of any stream: tight loops for the common tags.

use super::Machine;
use crate::context::Registers;
use crate::gif::{self, Sink, Tag, descriptor, flg};
use crate::reg::{FOG, RGBAQ, RGBAQ_ALIAS, ST, UV, XYZ2, XYZ3, XYZF2, XYZF3};
use crate::vertex::{BATCH, Queue, Vertex};
use crate::work::Backend;

#[inline(always)]
pub const fn is_vertex_register(address: u8) -> bool {
    matches!(address, RGBAQ | ST | UV | XYZF2 | XYZ2 | FOG | XYZF3 | XYZ3 | RGBAQ_ALIAS)
}

/// Just the state that vertex registers change, small enough to stay in the CPU's registers.
struct Kicker<'a> {
    attributes: Vertex,
    q_latch: u32,
    stored: usize,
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
                self.queue.push(&mut self.stored, vertex, address == XYZF2);
            }
            _ => {
                let vertex = Vertex { xy: low, z: high, ..*vertex };
                self.queue.push(&mut self.stored, vertex, address == XYZ2);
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

impl Kicker<'_> {
    /// Performs item `i` of a loop.
    #[inline(always)]
    fn item(&mut self, packed: bool, descriptors: u64, i: usize, items: &[u8]) {
        let descriptor = (descriptors >> (4 * i)) as u8 & 15;
        if packed {
            gif::unpack(descriptor, &items.as_chunks().0[i], self);
        } else {
            gif::unlist(descriptor, u64::from_le_bytes(items.as_chunks().0[i]), self);
        }
    }
}

/// Lends the vertex registers and the queue to `$work`. A macro, as the compiler leaves a closure
/// this large out of line, and then keeps the kicker in memory.
macro_rules! kick {
    ($machine:ident, $room:expr, |$kicker:ident| $work:expr) => {{
        if $machine.queue.stored + $room > BATCH {
            $machine.drain();
        }
        let mut $kicker = Kicker {
            attributes: Vertex::new(&$machine.registers, 0, 0),
            q_latch: $machine.q_latch,
            stored: $machine.queue.stored,
            queue: &mut $machine.queue,
        };
        $work;
        let Kicker { attributes, q_latch, stored, .. } = $kicker;
        ($machine.queue.stored, $machine.q_latch) = (stored, q_latch);
        store(&mut $machine.registers, &attributes);
    }};
}

impl<B: Backend> Machine<B> {
    #[inline(always)]
    pub(super) fn write_vertex_register(&mut self, address: u8, value: u64) {
        match address {
            RGBAQ | ST | UV | FOG => self.registers.write_attribute(address, value),
            _ => self.kick_one(address, value),
        }
    }

    fn kick_one(&mut self, address: u8, value: u64) {
        kick!(self, 1, |kicker| kicker.write(address, value));
    }

    /// Loops of `N` items and one kick, whose descriptors the compiler knows.
    #[inline(never)]
    fn known_loops<const PACKED: bool, const N: usize, const LAYOUT: u64>(
        &mut self,
        mut data: &[u8],
    ) {
        let bytes = N * if PACKED { 16 } else { 8 };
        while !data.is_empty() {
            kick!(self, 1, |kicker| {
                let now;
                (now, data) = data.split_at(data.len().min((BATCH - kicker.stored) * bytes));
                for items in now.chunks_exact(bytes) {
                    gif::read_ahead(items);
                    kicker.item(PACKED, LAYOUT, 0, items);
                    kicker.item(PACKED, LAYOUT, 1, items);
                    if N == 3 {
                        kicker.item(PACKED, LAYOUT, 2, items);
                    }
                }
            });
        }
    }

    #[inline(never)]
    fn any_loops(&mut self, packed: bool, descriptors: u64, count: usize, mut data: &[u8]) {
        let bytes = count * if packed { 16 } else { 8 };
        while !data.is_empty() {
            kick!(self, count, |kicker| {
                while kicker.stored + count <= BATCH && !data.is_empty() {
                    gif::read_ahead(data);
                    for i in 0..count {
                        kicker.item(packed, descriptors, i, data);
                    }
                    data = &data[bytes..];
                }
            });
        }
    }

    /// Takes whole loops if they write only vertex registers.
    #[inline]
    pub(super) fn vertex_loops(&mut self, tag: Tag, descriptors: u64, data: &[u8]) -> bool {
        let (count, packed) = (tag.descriptors() as usize, tag.flg() == flg::PACKED);
        let descriptors = descriptors & u64::MAX >> (64 - 4 * count);
        if packed && descriptors == descriptor::A_D.into() && count == 1 {
            for quadword in data.as_chunks().0 {
                gif::read_ahead(quadword);
                gif::unpack(descriptor::A_D, quadword, self);
            }
            return true;
        }
        macro_rules! known {
            ($([$($descriptor:ident),*])*) => {$({
                const N: usize = [$($descriptor),*].len();
                const LAYOUT: u64 = layout([$($descriptor),*]);
                if descriptors == LAYOUT && count == N {
                    match packed {
                        true => self.known_loops::<true, N, LAYOUT>(data),
                        false => self.known_loops::<false, N, LAYOUT>(data),
                    }
                    return true;
                }
            })*};
        }
        known! {
            [ST, RGBAQ, XYZF2] [ST, RGBAQ, XYZ2] [UV, RGBAQ, XYZF2] [UV, RGBAQ, XYZ2]
            [RGBAQ, ST, XYZ2] [RGBAQ, UV, XYZ2] [RGBAQ, XYZF2] [RGBAQ, XYZ2]
        }
        let kind = |i: usize| (descriptors >> (4 * i)) as u8 & 15;
        let taken = (0..count).all(|i| is_vertex_register(kind(i)) || kind(i) == descriptor::NOP);
        if taken {
            self.any_loops(packed, descriptors, count, data);
        }
        taken
    }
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
