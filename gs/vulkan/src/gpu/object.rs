//! Vulkan handles that destroy themselves.

use std::ops::Deref;
use std::sync::Arc;

use ash::prelude::VkResult;
use ash::vk;

use super::Device;
use crate::error::{Context, Result};

pub(super) trait Destroy: vk::Handle + Copy {
    /// # Safety
    /// The handle came from `device`, and nothing uses it any more.
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroy_with {
    ($($kind:ident: $function:ident,)*) => {$(
        impl Destroy for vk::$kind {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's contract is Vulkan's.
                unsafe { device.$function(self, None) }
            }
        }
    )*};
}

destroy_with! {
    Buffer: destroy_buffer,
    CommandPool: destroy_command_pool,
    DescriptorPool: destroy_descriptor_pool,
    DescriptorSetLayout: destroy_descriptor_set_layout,
    DeviceMemory: free_memory,
    Fence: destroy_fence,
    Image: destroy_image,
    ImageView: destroy_image_view,
    Pipeline: destroy_pipeline,
    PipelineLayout: destroy_pipeline_layout,
    QueryPool: destroy_query_pool,
    ShaderModule: destroy_shader_module,
}

pub(super) struct Object<T: Destroy> {
    pub device: Arc<Device>,
    handle: T,
}

impl<T: Destroy> Object<T> {
    /// Takes over, counts and names what `device` has just created.
    pub fn new(device: &Arc<Device>, name: &'static str, created: VkResult<T>) -> Result<Self> {
        let handle = created.context(name)?;
        device.register(handle, name);
        Ok(Self { device: device.clone(), handle })
    }
}

impl<T: Destroy> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Destroy> Drop for Object<T> {
    fn drop(&mut self) {
        // SAFETY: this is the handle's one owner, which outlives its uses by the module's rule.
        unsafe { self.handle.destroy(self.device.raw()) }
    }
}
