//! Device memory, counted against a budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk::{self, MemoryPropertyFlags as Flags};

use super::Device;
use super::object::Object;
use crate::error::{Error, Result};

pub(super) struct Budget {
    pub used: AtomicU64,
    pub peak: AtomicU64,
    pub limit: AtomicU64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { used: 0.into(), peak: 0.into(), limit: u64::MAX.into() }
    }
}

pub(super) struct Memory {
    pub object: Object<vk::DeviceMemory>,
    pub flags: Flags,
    bytes: u64,
}

impl Memory {
    /// Allocates from the first of the `choices` that exists and has room.
    pub fn new(
        device: &Arc<Device>,
        name: &'static str,
        needs: vk::MemoryRequirements,
        choices: &[Flags],
    ) -> Result<Self> {
        let (budget, bytes) = (&device.budget, needs.size);
        if budget.used.load(Relaxed) + bytes > budget.limit.load(Relaxed) {
            return Err(Error::OutOfMemory(name));
        }
        let types = device.memory.memory_types_as_slice();
        for &choice in choices {
            // Vulkan lists a type before any that has the same flags and more.
            let fits = |&i: &usize| {
                needs.memory_type_bits >> i & 1 != 0 && types[i].property_flags.contains(choice)
            };
            let Some(index) = (0..types.len()).find(fits) else { continue };
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(bytes)
                .memory_type_index(index as u32);
            // SAFETY: the type is one of the device's.
            match Object::new(device, name, unsafe { device.raw().allocate_memory(&info, None) }) {
                Ok(object) => {
                    budget.peak.fetch_max(budget.used.fetch_add(bytes, Relaxed) + bytes, Relaxed);
                    return Ok(Self { object, flags: types[index].property_flags, bytes });
                }
                Err(Error::OutOfMemory(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Err(Error::OutOfMemory(name))
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        self.object.device.budget.used.fetch_sub(self.bytes, Relaxed);
    }
}
