//! Two-dimensional images that shaders write as integers.

use std::sync::Arc;

use ash::vk::{self, ImageUsageFlags as Usage};

use super::Device;
use super::memory::Memory;
use super::object::Object;
use crate::error::{Context, Result};

/// An RGBA8 image, always used in [`Image::LAYOUT`].
pub struct Image {
    view: Object<vk::ImageView>,
    integer_view: Object<vk::ImageView>,
    object: Object<vk::Image>,
    _memory: Memory,
    size: [u32; 2],
}

impl Image {
    pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
    pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;
    pub const RANGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
        aspect_mask: vk::ImageAspectFlags::COLOR,
        base_mip_level: 0,
        level_count: 1,
        base_array_layer: 0,
        layer_count: 1,
    };

    /// An image that needs [`Commands::discard`](super::Commands::discard) before its first use.
    pub fn new(device: &Arc<Device>, name: &'static str, size: [u32; 2]) -> Result<Self> {
        let info = vk::ImageCreateInfo::default()
            .flags(vk::ImageCreateFlags::MUTABLE_FORMAT)
            .image_type(vk::ImageType::TYPE_2D)
            .format(Self::FORMAT)
            .extent(vk::Extent3D { width: size[0], height: size[1], depth: 1 })
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(Usage::STORAGE | Usage::SAMPLED | Usage::TRANSFER_SRC);
        let raw = device.raw();
        // SAFETY: Vulkan guarantees these uses of both formats, which are of one class, and the
        // memory meets the image's requirements.
        unsafe {
            let object = Object::new(device, name, raw.create_image(&info, None))?;
            let needs = raw.get_image_memory_requirements(*object);
            let choices = [vk::MemoryPropertyFlags::DEVICE_LOCAL];
            let memory = Memory::new(device, name, needs, &choices)?;
            raw.bind_image_memory(*object, *memory.object, 0).context(name)?;
            let view = |format| {
                let info = Self::view_info(*object).format(format);
                Object::new(device, name, raw.create_image_view(&info, None))
            };
            let (view, integer_view) = (view(Self::FORMAT)?, view(vk::Format::R8G8B8A8_UINT)?);
            Ok(Self { view, integer_view, object, _memory: memory, size })
        }
    }

    /// The description of an image's [`view`](Self::view).
    pub fn view_info(image: vk::Image) -> vk::ImageViewCreateInfo<'static> {
        vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(Self::FORMAT)
            .subresource_range(Self::RANGE)
    }

    pub fn raw(&self) -> vk::Image {
        *self.object
    }

    /// The view that hosts sample.
    pub fn view(&self) -> vk::ImageView {
        *self.view
    }

    /// The `rgba8ui` view that shaders use, since drivers may round a normalised store either way.
    pub fn integer_view(&self) -> vk::ImageView {
        *self.integer_view
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }
}
