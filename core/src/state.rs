//! The core's save state: a header, the content's position, then the GS's own state.
//!
//! | Offset | Little-endian field |
//! |---|---|
//! | 0 | `TESSCORE` |
//! | 8 | u32 version |
//! | 12 | u32 bytes of the position |
//! | 16 | u64 XXH3 of everything from offset 24 to the end of the position, seeded with bytes 8-15 |
//! | 24 | u64 identity of the content |
//! | 32 | u64 bytes of the GS's state; 0 at power-on |
//!
//! The GS's state has its own version and checksum.

use tessera_vulkan::Gs;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::content::{Position, Result};

pub const UNSUPPORTED: &str = "this content cannot be saved";

const MAGIC: [u8; 8] = *b"TESSCORE";
const VERSION: u32 = 1;
const HEADER_BYTES: usize = 40;
const CHECKED_FROM: usize = 24;
const DAMAGED: &str = "it is damaged or cut short";

/// A state that has passed every check.
pub struct State<'a> {
    pub position: &'a [u8],
    pub gs: Option<&'a [u8]>,
}

pub fn bytes(position: &dyn Position) -> usize {
    HEADER_BYTES + position.bytes() + Gs::STATE_BYTES
}

/// Fills `state`. `save_gs` writes the GS's part, or returns false if it has none.
pub fn write(
    state: &mut [u8],
    position: &mut dyn Position,
    save_gs: impl FnOnce(&mut [u8]) -> Result<bool>,
) -> Result<()> {
    let (state, spare) = state.split_at_mut_checked(bytes(position)).ok_or("there is no room")?;
    spare.fill(0);
    let (own, gs) = state.split_at_mut(HEADER_BYTES + position.bytes());
    let has_gs = save_gs(gs)?;
    if !has_gs {
        gs.fill(0);
    }
    position.save(&mut own[HEADER_BYTES..])?;
    let layout = u64::from(VERSION) | u64::from(u32::try_from(position.bytes())?) << 32;
    let gs_bytes = if has_gs { gs.len() as u64 } else { 0 };
    let header = [u64::from_le_bytes(MAGIC), layout, 0, position.identity(), gs_bytes];
    own[..HEADER_BYTES].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
    let checksum = xxh3_64_with_seed(&own[CHECKED_FROM..], layout);
    own[CHECKED_FROM - 8..CHECKED_FROM].copy_from_slice(&checksum.to_le_bytes());
    Ok(())
}

/// Checks a state of the content with `identity`.
pub fn read(state: &[u8], identity: u64) -> Result<State<'_>> {
    if !state.starts_with(&MAGIC) {
        return Err("it is not a Tessera state".into());
    }
    let words = state.as_chunks().0.first_chunk().ok_or(DAMAGED)?;
    let [_, layout, checksum, owner, gs_bytes] = words.map(u64::from_le_bytes);
    let (version, position_bytes) = (layout as u32, (layout >> 32) as usize);
    if version > VERSION {
        return Err(format!("it has version {version}, from a newer release").into());
    }
    let end = position_bytes.saturating_add(HEADER_BYTES);
    let (own, rest) = state.split_at_checked(end).ok_or(DAMAGED)?;
    if checksum != xxh3_64_with_seed(&own[CHECKED_FROM..], layout) {
        return Err(DAMAGED.into());
    }
    if owner != identity {
        return Err("it belongs to other content".into());
    }
    let gs = rest.get(..usize::try_from(gs_bytes)?).ok_or(DAMAGED)?;
    let gs = (!gs.is_empty()).then_some(gs);
    gs.map(tessera_model::check_state).transpose()?;
    Ok(State { position: &own[HEADER_BYTES..], gs })
}
