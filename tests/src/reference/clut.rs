//! The CLUT buffer.

use tessera_model::clut::Load;
use tessera_model::memory::Psm;
use tessera_model::reg::Tex0;

pub struct Clut {
    slots: [u16; 512],
    /// CBP0 and CBP1.
    pub bases: [u32; 2],
}

impl Default for Clut {
    fn default() -> Self {
        Self { slots: [0; 512], bases: [0; 2] }
    }
}

impl Clut {
    pub fn load(&mut self, load: &Load, memory: &[u32]) {
        for (source, group) in load.groups() {
            for i in 0..16 {
                let [x, y] = load.position(16 * source + i);
                let (entry, slot) = (load.buffer.read(memory, x, y), 16 * group + i as usize);
                self.slots[slot] = entry as u16;
                if load.buffer.psm == Psm::Ct32 {
                    self.slots[slot + 256] = (entry >> 16) as u16;
                }
            }
        }
    }

    /// An index's entry, and the bits in it.
    pub fn look_up(&self, tex0: Tex0, index: u32) -> (u32, u32) {
        let slot = |slot: u32| u32::from(self.slots[slot as usize % 512]);
        if tex0.cpsm() & 2 != 0 {
            return (slot(index + 16 * tex0.csa()), 16);
        }
        let low = index | (tex0.csa() % 16) << 4;
        (slot(low) | slot(low + 256) << 16, 32)
    }
}
