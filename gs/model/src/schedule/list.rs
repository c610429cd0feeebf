//! The arenas of the list being built.

use bytemuck::Pod;

use crate::epoch;
use crate::interpolation::log2_table;
use crate::memory::WORDS;
use crate::policy::{ShadingRate, nearest_sample};
use crate::sampling::Sampling;
use crate::work::layout::*;
use crate::work::{Level, Limits, Tiles, WorkList, device_words};

/// Writes a record into staging memory.
#[inline]
pub fn put<T: Pod>(staging: &mut [u32], word: u32, record: &T) {
    let words: &[u32] = bytemuck::cast_slice(std::slice::from_ref(record));
    staging[word as usize..][..words.len()].copy_from_slice(words);
}

/// The first word of the pool.
const fn pool_start(sampling: Sampling) -> u32 {
    sampling.samples() * WORDS as u32
}

pub struct List {
    pub primitives: u32,
    pub vertices: u32,
    pub draws: u32,
    /// Pass 0 stands for any without bins.
    pub passes: u32,
    pub bins: u32,
    pub payload_bytes: u32,
    /// Samples in the primitives' bounding boxes.
    pub samples: u64,
    /// The last level that has tiles.
    pub deepest_pass: u32,
    table_words: u32,
    pool: u32,
    palettes: u32,
    sampling: Sampling,
    constants: [u32; PRIMITIVES_AT as usize],
    operations: Vec<(u32, Operation)>,
    tiles: Vec<(u32, Tiles)>,
    order: Vec<u32>,
    work: WorkList,
}

/// The look-up tables at the start of staging memory.
fn constants(sampling: Sampling) -> [u32; PRIMITIVES_AT as usize] {
    let mut words = [0; PRIMITIVES_AT as usize];
    for (sample, offset) in sampling.offsets().iter().enumerate() {
        put(&mut words, OFFSETS_AT + 2 * sample as u32, offset);
        for rate in ShadingRate::ALL {
            let (mask, [x, y]) = rate.group(sampling, sample);
            let word = mask | (x as u32 & 0xFF) << 16 | (y as u32) << 24;
            words[SHADING_AT as usize + 16 * rate as usize + sample] = word;
        }
    }
    for cell in 0..256 {
        let sample = nearest_sample(sampling, [cell % 16 - 8, cell / 16 - 8]) as u32;
        words[NEAREST_AT as usize + cell as usize / 8] |= sample << (cell % 8 * 4);
    }
    put(&mut words, LOG2_AT, &bytemuck::cast::<_, [u32; 32]>(log2_table()));
    words
}

impl List {
    pub fn new(sampling: Sampling) -> Self {
        Self {
            primitives: 0,
            vertices: 0,
            draws: 0,
            passes: 1,
            bins: 0,
            payload_bytes: 0,
            samples: 0,
            deepest_pass: 0,
            table_words: 0,
            pool: pool_start(sampling),
            palettes: 2 * CLUT_WORDS,
            sampling,
            constants: constants(sampling),
            operations: Vec::new(),
            tiles: Vec::new(),
            order: Vec::new(),
            work: WorkList { sampling, ..WorkList::default() },
        }
    }

    pub fn clear(&mut self, keep_pool: bool) {
        (self.primitives, self.vertices, self.draws, self.passes) = (0, 0, 0, 1);
        (self.bins, self.payload_bytes, self.samples, self.table_words) = (0, 0, 0, 0);
        self.deepest_pass = 0;
        self.operations.clear();
        self.tiles.clear();
        if !keep_pool {
            (self.pool, self.palettes) = (pool_start(self.sampling), 2 * CLUT_WORDS);
        }
    }

    pub fn operations(&self) -> u32 {
        self.operations.len() as u32
    }

    /// Whether one more draw or transfer might not fit.
    pub fn is_full(&self, limits: &Limits, open_bins: u32) -> bool {
        let records = self.draws.max(self.operations()).max(self.tiles.len() as u32);
        self.primitives >= limits.primitives
            || self.vertices + 3 * epoch::MAX_PRIMITIVES > MAX_VERTICES
            || records >= limits.records
            || self.bins + open_bins > limits.bins - limits.bins / 8
            || self.table_words > TABLE_WORDS / 2
            || self.samples > limits.samples
    }

    /// Whether there is enough work to repay a submission of its own.
    pub fn is_worth_starting(&self) -> bool {
        self.primitives >= 3072 || self.payload_bytes >= 3 << 19
    }

    /// Whether the pool can take `words`, and the palettes that go with them.
    pub fn pool_has_room(&self, limits: &Limits, words: u32) -> bool {
        let used = self.pool - pool_start(self.sampling);
        used + self.palettes <= limits.pool_words
            && self.pool + words <= device_words(self.sampling.samples())
            && self.palettes + 2 * CLUT_WORDS <= PALETTE_WORDS
    }

    pub fn allocate_pool(&mut self, words: u32) -> u32 {
        self.pool += words;
        debug_assert!(self.pool <= device_words(self.sampling.samples()));
        self.pool - words
    }

    pub fn allocate_palette(&mut self, words: u32) -> u32 {
        self.palettes += words;
        self.palettes - words
    }

    /// Where the next table record will be.
    pub fn table_end(&self) -> u32 {
        TABLES_AT + self.table_words
    }

    /// Writes a table record and returns its address.
    #[inline]
    pub fn push_table<T: Pod>(&mut self, staging: &mut [u32], record: &T) -> u32 {
        let address = self.table_end();
        put(&mut staging[..PAYLOAD_AT as usize], address, record);
        self.table_words += size_of::<T>() as u32 / 4;
        address
    }

    pub fn push_operation(&mut self, level: u32, operation: Operation) {
        self.operations.push((level, operation));
    }

    pub fn push_tiles(&mut self, level: u32, tiles: Tiles) {
        self.deepest_pass = self.deepest_pass.max(level);
        self.tiles.push((level, tiles));
    }

    /// Sorts the work by level and completes staging memory.
    pub fn finish(&mut self, staging: &mut [u32]) -> &WorkList {
        let levels = &mut self.work.levels;
        levels.clear();
        let deepest = self.operations.iter().map(|entry| entry.0);
        let Some(deepest) = deepest.chain(self.tiles.iter().map(|entry| entry.0)).max() else {
            return &self.work;
        };
        levels.resize(deepest as usize + 1, Level::default());

        // Staging memory may be write-combined, so it is written in order.
        sort(&self.operations, levels, |level| &mut level.operations, &mut self.order);
        let arena = &mut staging[OPERATIONS_AT as usize..TABLES_AT as usize];
        for (place, &index) in self.order.iter().enumerate() {
            put(arena, place as u32 * Operation::WORDS, &self.operations[index as usize].1);
        }
        sort(&self.tiles, levels, |level| &mut level.tiles, &mut self.order);
        self.work.tiles.clear();
        self.work.tiles.extend(self.order.iter().map(|&index| self.tiles[index as usize].1));

        put(staging, 0, &self.constants);
        put(staging, PASSES_AT, &Pass::default());
        (self.work.primitives, self.work.bins) = (self.primitives, self.bins);
        self.work.written = [
            (0, PRIMITIVES_AT),
            (PRIMITIVES_AT, 2 * self.primitives),
            (VERTICES_AT, VERTEX_WORDS * self.vertices),
            (DRAWS_AT, Draw::WORDS * self.draws),
            (PASSES_AT, Pass::WORDS * self.passes),
            (OPERATIONS_AT, Operation::WORDS * self.operations.len() as u32),
            (TABLES_AT, self.table_words),
            (PAYLOAD_AT, self.payload_bytes.div_ceil(4)),
        ]
        .map(|(start, words)| start..start + words);
        &self.work
    }
}

/// A counting sort: fills `order` with indices of `items` by level, and each level's range of it.
fn sort<T>(
    items: &[(u32, T)],
    levels: &mut [Level],
    range: impl Fn(&mut Level) -> &mut std::ops::Range<u32>,
    order: &mut Vec<u32>,
) {
    for (level, _) in items {
        range(&mut levels[*level as usize]).end += 1;
    }
    let mut start = 0;
    for level in levels.iter_mut() {
        start += std::mem::replace(range(level), start..start).end;
    }
    order.resize(items.len(), 0);
    for (index, (level, _)) in items.iter().enumerate() {
        let range = range(&mut levels[*level as usize]);
        order[range.end as usize] = index as u32;
        range.end += 1;
    }
}
