//! Buffers, each in an allocation of its own.

use std::ptr::NonNull;
use std::sync::Arc;

use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Flags};
use bytemuck::Pod;

use super::Device;
use super::memory::Memory;
use super::object::Object;
use crate::error::{Context, Result};

/// Where a buffer lives. All but `Device` stay mapped, and are coherent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferKind {
    Device,
    /// Written by the host and read by shaders: device memory where the host can map that, else as
    /// `Staging`. It may be uncached, so the host writes it in order and never reads it.
    Upload,
    /// Like `Upload`, but in the host's memory.
    Staging,
    /// Cached by the host, so it is fast to read.
    Download,
}

pub struct Buffer {
    object: Object<vk::Buffer>,
    memory: Memory,
    size: usize,
    mapped: Option<NonNull<u8>>,
}

// SAFETY: the mapping is owned like a `Box<[u8]>`, and reached only through borrows of the buffer.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// A buffer of `size` bytes, of undefined content, for any use that compute has.
    pub fn new(
        device: &Arc<Device>,
        name: &'static str,
        kind: BufferKind,
        size: usize,
    ) -> Result<Self> {
        let host = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
        let choices: &[Flags] = match kind {
            BufferKind::Device => &[Flags::DEVICE_LOCAL],
            BufferKind::Upload if device.capabilities().mapped_device_memory => {
                &[host | Flags::DEVICE_LOCAL, host]
            }
            BufferKind::Upload | BufferKind::Staging => &[host],
            BufferKind::Download => &[host | Flags::HOST_CACHED, host],
        };
        let usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::INDIRECT_BUFFER
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST;
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        let raw = device.raw();
        // SAFETY: the memory meets the buffer's requirements, and is mapped only if host-visible.
        unsafe {
            let object = Object::new(device, name, raw.create_buffer(&info, None))?;
            let needs = raw.get_buffer_memory_requirements(*object);
            let memory = Memory::new(device, name, needs, choices)?;
            raw.bind_buffer_memory(*object, *memory.object, 0).context(name)?;
            let mut mapped = None;
            if kind != BufferKind::Device {
                let flags = vk::MemoryMapFlags::empty();
                let start = raw.map_memory(*memory.object, 0, vk::WHOLE_SIZE, flags);
                mapped = NonNull::new(start.context(name)?.cast());
            }
            Ok(Self { object, memory, size, mapped })
        }
    }

    pub fn raw(&self) -> vk::Buffer {
        *self.object
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether shaders read it at the speed of device memory.
    pub fn is_device_local(&self) -> bool {
        self.memory.flags.contains(Flags::DEVICE_LOCAL)
    }

    /// The content, or nothing if the buffer is not mapped. The caller has waited for the
    /// submissions that write what it reads.
    pub fn mapped<T: Pod>(&self) -> &[T] {
        // SAFETY: the mapping has `size` bytes, aligned to at least 64, until the buffer is dropped.
        let view = |p: NonNull<u8>| unsafe { std::slice::from_raw_parts(p.as_ptr(), self.size) };
        self.mapped.map_or(&[], |start| bytemuck::cast_slice(view(start)))
    }

    /// As [`mapped`](Self::mapped); no submission in flight may use what the caller writes.
    pub fn mapped_mut<T: Pod>(&mut self) -> &mut [T] {
        let Some(start) = self.mapped else { return &mut [] };
        // SAFETY: as in `mapped`, and the borrow is exclusive.
        bytemuck::cast_slice_mut(unsafe {
            std::slice::from_raw_parts_mut(start.as_ptr(), self.size)
        })
    }
}
