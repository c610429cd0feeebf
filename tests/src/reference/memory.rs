//! One local memory for each sample, and what it held when the epoch began.

use tessera_model::memory::{BLOCK_WORDS, BLOCKS, Buffer, WORDS};

const BLOCK: usize = BLOCK_WORDS as usize;

pub struct Memory {
    planes: Vec<Vec<u32>>,
    /// Planes of a higher rate, kept because fresh memory is slow to get.
    spare: Vec<Vec<u32>>,
    /// The blocks drawn to in this epoch, and each one's earlier contents in every plane.
    blocks: Vec<usize>,
    earlier: Vec<u32>,
    /// Where each block of memory starts in `earlier`.
    places: Vec<Option<usize>>,
}

impl Default for Memory {
    fn default() -> Self {
        let (planes, places) = (vec![vec![0; WORDS]], vec![None; BLOCKS as usize]);
        Self { planes, spare: Vec::new(), blocks: Vec::new(), earlier: Vec::new(), places }
    }
}

impl Memory {
    pub fn planes(&self) -> &[Vec<u32>] {
        &self.planes
    }

    /// For transfers, which happen between epochs.
    pub fn planes_mut(&mut self) -> &mut [Vec<u32>] {
        &mut self.planes
    }

    pub fn set_samples(&mut self, samples: usize) {
        self.spare.extend(self.planes.drain(1..));
        while self.planes.len() < samples {
            let mut plane = self.spare.pop().unwrap_or_default();
            plane.clone_from(&self.planes[0]);
            self.planes.push(plane);
        }
    }

    pub fn replace(&mut self, words: &[u32]) {
        self.planes.iter_mut().for_each(|plane| plane.copy_from_slice(words));
    }

    pub fn read(&self, sample: usize, buffer: Buffer, [x, y]: [i32; 2]) -> u32 {
        buffer.read(&self.planes[sample], x as u32, y as u32)
    }

    /// A pixel as it was when the epoch began.
    pub fn read_earlier(&self, sample: usize, buffer: Buffer, [x, y]: [i32; 2]) -> u32 {
        let (word, bit) = buffer.locate(x as u32, y as u32);
        let value = match self.places[word / BLOCK] {
            Some(place) => self.earlier[place + sample * BLOCK + word % BLOCK],
            None => self.planes[sample][word],
        };
        value >> bit & buffer.psm.max()
    }

    /// Stores the bits of a pixel that `mask` has.
    pub fn draw(&mut self, sample: usize, buffer: Buffer, [x, y]: [i32; 2], value: u32, mask: u32) {
        let (word, bit) = buffer.locate(x as u32, y as u32);
        let block = word / BLOCK;
        if self.places[block].is_none() {
            self.places[block] = Some(self.earlier.len());
            self.blocks.push(block);
            for plane in &self.planes {
                self.earlier.extend_from_slice(&plane[block * BLOCK..][..BLOCK]);
            }
        }
        let (stored, mask) = (&mut self.planes[sample][word], (mask & buffer.psm.max()) << bit);
        *stored = *stored & !mask | value << bit & mask;
    }

    pub fn end_epoch(&mut self) {
        self.blocks.drain(..).for_each(|block| self.places[block] = None);
        self.earlier.clear();
    }
}
