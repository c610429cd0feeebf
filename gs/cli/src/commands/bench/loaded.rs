//! A dump held in memory, already divided into packets.

use std::ops::Range;
use std::path::Path;

use anyhow::{Result, ensure};
use tessera_dump::{Dispatcher, Packet, Reader, Start};
use tessera_model::privileged::Privileged;
use tessera_vulkan::Gs;

enum Item {
    Transfer { path: u8, data: Range<usize> },
    ReadFifo { count: u32 },
    Vsync(Box<Privileged>),
}

pub struct Loaded {
    start: Start,
    dispatcher: Dispatcher,
    /// Every transfer's data, end to end, so that each starts on a quadword as an emulator's does.
    data: Vec<u8>,
    items: Vec<Item>,
    pub frames: u64,
}

impl Loaded {
    pub fn read(path: &Path) -> Result<Self> {
        let mut reader = Reader::open(path)?;
        let start = reader.start().clone();
        let mut dispatcher = Dispatcher::new(&start);
        let (mut data, mut items, mut frames) = (Vec::new(), Vec::new(), 0);
        while let Some(packet) = reader.next_packet()? {
            match packet {
                Packet::Transfer { path, data: bytes } => {
                    data.try_reserve(bytes.len())?;
                    items.push(Item::Transfer { path, data: data.len()..data.len() + bytes.len() });
                    data.extend_from_slice(bytes);
                }
                Packet::ReadFifo { count } => items.push(Item::ReadFifo { count }),
                Packet::Registers(_) => _ = dispatcher.skip(packet),
                Packet::Vsync => {
                    items.push(Item::Vsync(Box::new(*dispatcher.privileged())));
                    frames += 1;
                }
            }
        }
        ensure!(frames != 0, "it has no whole frame");
        if reader.is_cut_short() {
            log::warn!("{path:?} is cut short; whole frames in it: {frames}");
            items.truncate(
                items
                    .iter()
                    .rposition(|item| matches!(item, Item::Vsync(_)))
                    .map_or(0, |last| last + 1),
            );
        }
        Ok(Self { start, dispatcher, data, items, frames })
    }

    /// Plays the dump once, restoring local memory only `with_memory`, and calls `shown` after
    /// each scanout.
    pub fn play(
        &mut self,
        gs: &mut Gs,
        with_memory: bool,
        mut shown: impl FnMut(&mut Gs) -> Result<()>,
    ) -> Result<()> {
        self.dispatcher.load(&self.start, with_memory, gs)?;
        for item in &self.items {
            let packet = match *item {
                Item::Transfer { path, ref data } => {
                    Packet::Transfer { path, data: &self.data[data.clone()] }
                }
                Item::ReadFifo { count } => Packet::ReadFifo { count },
                Item::Vsync(ref privileged) => {
                    gs.vsync(privileged)?;
                    shown(gs)?;
                    continue;
                }
            };
            self.dispatcher.dispatch(packet, gs, &mut |_| {})?;
        }
        Ok(())
    }
}
