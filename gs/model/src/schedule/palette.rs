//! The CLUT buffer as a map from its groups to the palettes that the GPU has loaded.

use super::Scheduler;
use super::list::List;
use crate::clut::{GROUPS, Load, lookup_group};
use crate::footprint::{Lanes, PageSet};
use crate::memory::Psm;
use crate::reg::Tex0;
use crate::trace::PassEnd;
use crate::work::Backend;
use crate::work::layout::*;

/// Marks a group as the high halves of its 16 words.
const HIGH: u32 = 1 << 31;

pub struct Palette {
    /// The address of each group's 16 words.
    groups: [u32; GROUPS],
    /// The level at which each is ready.
    ready: [u32; GROUPS],
    /// Which copy of the CLUT outlives a list.
    home: u32,
    /// The list's last load, the pages that it read, and the generation at which it did.
    loaded: Option<(Load, PageSet, u64)>,
    /// The last palette bound: its CSA, CPSM and size, its address and its level.
    bound: Option<([u32; 3], u32, u32)>,
}

impl Default for Palette {
    fn default() -> Self {
        Self::at(0)
    }
}

impl Palette {
    fn at(home: u32) -> Self {
        let groups = std::array::from_fn(|g| home + g as u32 % 16 * 16 + g as u32 / 16 * HIGH);
        Self { groups, ready: [0; GROUPS], home, loaded: None, bound: None }
    }

    pub fn home(&self) -> u32 {
        self.home
    }

    pub fn forget_levels(&mut self) {
        self.ready = [0; GROUPS];
        self.bound = self.bound.map(|(key, address, _)| (key, address, 0));
    }

    /// Schedules the joining of `count` groups of low halves, and as many of high halves.
    fn compose(
        list: &mut List,
        staging: &mut [u32],
        (sources, count): ([u32; GROUPS], u32),
        (destination, level): (u32, u32),
    ) {
        let (kind, table) = (OPERATION_CLUT_COMPOSE, list.push_table(staging, &sources));
        let operation = Operation { kind, destination, list: table, count, ..Operation::default() };
        list.push_operation(level, operation);
    }

    /// Gathers the buffer into its other home, so that the list's palettes can be reused.
    pub fn save(&mut self, list: &mut List, staging: &mut [u32]) {
        self.bound = None;
        if self.loaded.is_some() {
            let (home, level) = (self.home ^ CLUT_WORDS, self.ready.into_iter().max().unwrap_or(0));
            Self::compose(list, staging, (self.groups, 16), (home, level));
            *self = Self::at(home);
        }
    }
}

impl<B: Backend> Scheduler<B> {
    /// Whether a load would repeat the last one, from memory that has not changed since.
    fn repeats(&self, load: &Load) -> bool {
        self.palette.loaded.as_ref().is_some_and(|(last, pages, generation)| {
            last == load
                && self.segment.is_none()
                && pages.and(&self.pass.written_pages().or(&self.drawing_pages())).is_empty()
                && pages.into_iter().all(|page| self.pages.each[page].changed <= *generation)
        })
    }

    pub fn load_clut(&mut self, load: &Load) {
        if self.repeats(load) {
            return;
        }
        self.end_epoch();
        self.commit_upload();
        self.reserve(0);
        let destination = self.list.allocate_palette(load.entries);
        let [x, y] = [load.rect.x0, load.rect.y0].map(|at| at as u32);
        let mut ready = 0;
        let pages = self.with_blocks(load.buffer, load.rect, |this, blocks| {
            if this.reads_open_pass(blocks, Lanes::ALL) {
                this.close_pass(PassEnd::PaletteRead);
            }
            for page in blocks.pages() {
                let operation = Operation {
                    kind: OPERATION_CLUT_LOAD,
                    destination,
                    first_argument: Surface::from(load.buffer).into_bits(),
                    second_argument: x
                        | y << 11
                        | u32::from(load.in_a_row) << 22
                        | load.entries << 23,
                    ..this.page_reader(page, blocks.blocks(page))
                };
                ready = ready.max(this.push_reader(operation));
            }
            blocks.pages()
        });
        let palette = &mut self.palette;
        for (source, group) in load.groups() {
            let address = destination + 16 * source;
            (palette.groups[group], palette.ready[group]) = (address, ready);
            if load.buffer.psm == Psm::Ct32 {
                let high = (group + 16) % GROUPS;
                (palette.groups[high], palette.ready[high]) = (address | HIGH, ready);
            }
        }
        (palette.loaded, palette.bound) = (Some((*load, pages, self.generation)), None);
    }

    /// The address of a texture's palette, an entry a word, and the level at which it is ready.
    pub(super) fn bind_palette(&mut self, tex0: Tex0) -> (u32, u32) {
        let palette = &mut self.palette;
        let (count, wide) = ((1 << tex0.psm().bits()) / 16, tex0.cpsm() & 2 == 0);
        let key = [tex0.csa(), tex0.cpsm(), count];
        if let Some((_, address, ready)) = palette.bound.filter(|bound| bound.0 == key) {
            return (address, ready);
        }
        let (mut sources, mut ready) = ([0; GROUPS], 0);
        let mut address = palette.groups[lookup_group(tex0, 0)];
        let mut in_order = address & HIGH == 0;
        for i in 0..count as usize {
            let low = lookup_group(tex0, i as u32);
            let high = if wide { (low + 16) % GROUPS } else { low };
            (sources[i], sources[i + 16]) = (palette.groups[low], palette.groups[high]);
            in_order &= sources[i] == address + 16 * i as u32;
            in_order &= !wide || sources[i + 16] == sources[i] | HIGH;
            ready = ready.max(palette.ready[low]).max(palette.ready[high]);
        }
        if !in_order {
            address = self.list.allocate_palette(16 * count);
            let staging = self.backend.staging();
            Palette::compose(&mut self.list, staging, (sources, count), (address, ready));
            ready += 1;
        }
        palette.bound = Some((key, address, ready));
        (address, ready)
    }
}
