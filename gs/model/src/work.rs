//! The work list: what the GS model asks of a GPU, as plain data.
//!
//! Bulk data (vertices, payload, records) is written once, straight into the backend's staging
//! memory. A [`WorkList`] says which dispatches to run over it, level by level.

pub mod layout;

use std::ops::Range;

pub use layout::{TileJob, glsl};

use crate::memory::{PAGE_WORDS, WORDS};
use crate::sampling::Sampling;

/// Words in the host's copy: local memory, then the CLUT.
pub const HOST_WORDS: usize = WORDS + layout::CLUT_WORDS as usize;

/// Words of device memory for `samples` planes of local memory and the pool that follows them.
pub const fn device_words(samples: u32) -> u32 {
    samples * WORDS as u32 + pool_words(samples)
}

/// The pool holds snapshots; the largest is all of every plane. At 16 samples the planes and the
/// pool just fill the 128 MiB that every device can bind.
pub const fn pool_words(samples: u32) -> u32 {
    if samples < 4 { 4 * WORDS as u32 } else { samples * WORDS as u32 }
}

/// Bounds at which work is split. None changes a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Primitives after which a list is submitted.
    pub primitives: u32,
    /// Words of upload payload in a list.
    pub payload_words: u32,
    /// Draws, page operations or tile jobs after which a list is submitted.
    pub records: u32,
    /// Summary words of the bins.
    pub bins: u32,
    /// Words of the pool after which a list is submitted.
    pub pool_words: u32,
    /// Uploads that may wait on one page.
    pub fragments_per_page: u32,
    /// Primitives that one tile job takes, in units of 1024.
    pub job_kiloprimitives: u32,
    /// Samples in the primitives' bounding boxes after which a list is submitted.
    pub samples: u64,
}

impl Limits {
    /// As much as the arenas hold.
    pub const LARGEST: Self = Self {
        primitives: layout::MAX_PRIMITIVES,
        payload_words: layout::PAYLOAD_WORDS,
        records: layout::MAX_DRAWS - 1,
        bins: layout::MAX_BINS,
        pool_words: u32::MAX,
        fragments_per_page: 32,
        job_kiloprimitives: layout::MAX_PRIMITIVES / 1024,
        samples: 1 << 29,
    };

    /// So small that short streams run every overflow path.
    pub const SMALLEST: Self = Self {
        primitives: 70,
        payload_words: 100,
        records: 7,
        bins: 4,
        pool_words: 2 * PAGE_WORDS,
        fragments_per_page: 2,
        job_kiloprimitives: 1,
        samples: 1 << 16,
    };

    /// The tighter of each bound.
    pub fn min(self, other: Self) -> Self {
        Self {
            primitives: self.primitives.min(other.primitives),
            payload_words: self.payload_words.min(other.payload_words),
            records: self.records.min(other.records),
            bins: self.bins.min(other.bins),
            pool_words: self.pool_words.min(other.pool_words),
            fragments_per_page: self.fragments_per_page.min(other.fragments_per_page),
            job_kiloprimitives: self.job_kiloprimitives.min(other.job_kiloprimitives),
            samples: self.samples.min(other.samples),
        }
    }
}

/// Tiles to draw, with the pass's primitives.
#[derive(Clone, Copy, Debug)]
pub struct Tiles {
    pub job: TileJob,
    /// Columns and rows.
    pub size: [u32; 2],
    /// Whether it has AA1 triangles, whose fringes pile up in a few pixels.
    pub has_fringes: bool,
}

/// Work that depends only on earlier levels.
#[derive(Clone, Debug, Default)]
pub struct Level {
    /// Page operations in staging memory.
    pub operations: Range<u32>,
    /// Entries of [`WorkList::tiles`].
    pub tiles: Range<u32>,
}

/// One submission. Set-up and binning run with the first level, which has no tiles.
#[derive(Clone, Debug, Default)]
pub struct WorkList {
    pub sampling: Sampling,
    pub levels: Vec<Level>,
    pub tiles: Vec<Tiles>,
    pub primitives: u32,
    /// Summary words to clear afterwards.
    pub bins: u32,
    /// The parts of staging memory that were written, in words.
    pub written: [Range<u32>; 8],
}

/// A run of words to move between the device and the host's copy. The CLUT's lies among the
/// palettes on the device.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub device: u32,
    pub host: u32,
    pub words: u32,
}

/// Runs work lists in order. A backend that fails keeps its error for its owner to collect.
pub trait Backend {
    /// The [`layout::STAGING_WORDS`] words behind the list being built. Only ever written.
    fn staging(&mut self) -> &mut [u32];

    /// Adds a list to the open submission.
    fn record(&mut self, list: &WorkList);

    /// Starts the open submission and moves on to other staging memory.
    fn submit(&mut self);

    /// The host's copy, of [`HOST_WORDS`] words.
    fn host(&mut self) -> &mut [u32];

    /// Submits, and waits until `runs` have reached the host's copy.
    fn download(&mut self, runs: &[Run]);

    /// Submits, and waits until `runs` have reached the device.
    fn upload(&mut self, runs: &[Run]);

    /// Bounds that this backend needs.
    fn limits(&self) -> Limits {
        Limits::LARGEST
    }
}

/// A backend that runs nothing, for looking at how a stream is scheduled.
pub struct Discard {
    staging: Vec<u32>,
    host: Vec<u32>,
}

impl Default for Discard {
    fn default() -> Self {
        Self { staging: vec![0; layout::STAGING_WORDS as usize], host: vec![0; HOST_WORDS] }
    }
}

impl Backend for Discard {
    #[inline]
    fn staging(&mut self) -> &mut [u32] {
        &mut self.staging
    }

    fn record(&mut self, _: &WorkList) {}

    fn submit(&mut self) {}

    fn host(&mut self) -> &mut [u32] {
        &mut self.host
    }

    fn download(&mut self, _: &[Run]) {}

    fn upload(&mut self, _: &[Run]) {}
}
