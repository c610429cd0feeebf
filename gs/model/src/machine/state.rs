//! Save states: everything that decides what the GS does next, independent of options and GPU.

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Machine;
use crate::clut::Clut;
use crate::epoch;
use crate::footprint::PageSet;
use crate::memory::{BYTES, WORDS};
use crate::snapshot::Snapshot;
use crate::vertex::Vertex;
use crate::work::Backend;

const MAGIC: [u8; 8] = *b"TesseraG";
const VERSION: u32 = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    bytes: u32,
    /// XXH3 of all that follows the header.
    checksum: u64,
}

/// What follows the header. Then come the epoch's primitives, and local memory.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Body {
    snapshot: Snapshot,
    clut: Clut,
    queue: [Vertex; 2],
    queued: u32,
    /// Primitives of the texture epoch in progress. Local memory is as it was before them.
    held: u32,
}

type Held = [Vertex; 3];

const BODY_AT: usize = size_of::<Header>();
const HELD_AT: usize = BODY_AT + size_of::<Body>();
const MEMORY_AT: usize = HELD_AT + epoch::MAX_PRIMITIVES as usize * size_of::<Held>();

/// The size of every state.
pub const STATE_BYTES: usize = MEMORY_AT + BYTES;

/// Why a state cannot be saved or loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("a GS state takes {STATE_BYTES} bytes, but there are only {0}")]
    TooShort(usize),
    #[error("this is not a Tessera GS state")]
    Foreign,
    #[error("the GS state has version {0}, and this release reads only version {VERSION}")]
    Version(u32),
    #[error("the GS state is damaged: its checksum does not match")]
    Damaged,
}

fn read<T: Pod>(state: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&state[at..at + size_of::<T>()])
}

/// Checks that `state` starts with a state that [`Machine::load_state`] will take.
pub fn check_state(state: &[u8]) -> Result<(), StateError> {
    if state.len() < BODY_AT {
        return Err(StateError::TooShort(state.len()));
    }
    let header: Header = read(state, 0);
    if header.magic != MAGIC {
        return Err(StateError::Foreign);
    }
    if header.version != VERSION {
        return Err(StateError::Version(header.version));
    }
    let body = state.get(BODY_AT..STATE_BYTES).ok_or(StateError::TooShort(state.len()))?;
    let whole = header.bytes as usize == STATE_BYTES;
    if !whole || header.checksum != xxh3_64(body) {
        return Err(StateError::Damaged);
    }
    Ok(())
}

impl<B: Backend> Machine<B> {
    /// Writes [`STATE_BYTES`] to the start of `out`. What the game sees afterwards is unchanged.
    pub fn save_state(&mut self, out: &mut [u8]) -> Result<(), StateError> {
        let short = StateError::TooShort(out.len());
        let out = out.get_mut(..STATE_BYTES).ok_or(short)?;
        self.drain();
        let mut slots = out[HELD_AT..MEMORY_AT].chunks_exact_mut(size_of::<Held>());
        let held = self.scheduler.suspend_epoch().zip(&mut slots);
        let held = held.map(|(vertices, slot)| slot.copy_from_slice(bytemuck::bytes_of(vertices)));
        let held = held.count() as u32;
        slots.for_each(|slot| slot.fill(0));

        self.scheduler.download(PageSet::ALL, true);
        let (queue, queued) = self.queue.waiting();
        let (snapshot, clut) = (self.snapshot(), self.downloaded_clut());
        let body = Body { snapshot, clut, queue, queued: queued as u32, held };
        out[BODY_AT..HELD_AT].copy_from_slice(bytemuck::bytes_of(&body));
        let memory = &self.scheduler.backend.host()[..WORDS];
        let (memory, (rest, place)) = (bytemuck::cast_slice(memory), out.split_at_mut(MEMORY_AT));
        // Rewind saves every frame, and the copy and the checksum each take half a millisecond.
        let checksum = std::thread::scope(|scope| {
            scope.spawn(|| place.copy_from_slice(memory));
            let mut hasher = Xxh3Default::new();
            hasher.update(&rest[BODY_AT..]);
            hasher.update(memory);
            hasher.digest()
        });
        let header = Header { magic: MAGIC, version: VERSION, bytes: STATE_BYTES as u32, checksum };
        out[..BODY_AT].copy_from_slice(bytemuck::bytes_of(&header));
        Ok(())
    }

    /// Continues from a state, without its extra samples. A refused state changes nothing.
    pub fn load_state(&mut self, state: &[u8]) -> Result<(), StateError> {
        check_state(state)?;
        let body: Body = read(state, BODY_AT);
        self.restore(&body.snapshot);
        self.flush();
        self.events.clear();
        self.clut_bases = body.clut.bases;
        let (memory, clut) = self.scheduler.backend.host().split_at_mut(WORDS);
        bytemuck::cast_slice_mut(memory).copy_from_slice(&state[MEMORY_AT..STATE_BYTES]);
        for (slot, word) in clut.iter_mut().enumerate() {
            *word = u32::from(body.clut.slots[slot]) | u32::from(body.clut.slots[slot + 256]) << 16;
        }
        self.scheduler.upload_host_copy();

        // A checksum is no proof that the values are ones a vertex can have.
        let valid = |vertex: Vertex| Vertex {
            uv: vertex.uv & 0x3FFF_3FFF,
            fog: vertex.fog & 0xFF,
            ..vertex
        };
        for index in 0..body.held.min(epoch::MAX_PRIMITIVES) as usize {
            let vertices: Held = read(state, HELD_AT + index * size_of::<Held>());
            self.scheduler.draw_one(&self.registers, &vertices.map(valid));
        }
        self.queue.consume();
        let mut stored = self.queue.stored;
        for vertex in body.queue.into_iter().take(body.queued as usize) {
            self.queue.push(&mut stored, valid(vertex), false);
        }
        self.queue.stored = stored;
        Ok(())
    }
}
