//! What a GPU must have, and what it offers beyond that.

use std::ffi::CStr;

use ash::vk;

use crate::error::{Context, Error, Result};

/// What to create a device with, for [`Device::borrow`](super::Device::borrow).
#[derive(Clone, Debug)]
pub struct Requirements {
    pub extensions: Vec<&'static CStr>,
    pub features: vk::PhysicalDeviceFeatures,
    /// A family that computes, and does graphics too if any does. Any that computes will serve.
    pub queue_family: u32,
}

impl Requirements {
    /// The least version of both instance and device.
    pub const API_VERSION: u32 = vk::API_VERSION_1_1;

    /// The requirements on one of an instance's GPUs, or an error that names what it lacks.
    pub fn of(instance: &ash::Instance, gpu: vk::PhysicalDevice) -> Result<Self> {
        // SAFETY: queries of one of the instance's physical devices.
        let (properties, families, offered) = unsafe {
            (
                instance.get_physical_device_properties(gpu),
                instance.get_physical_device_queue_family_properties(gpu),
                instance.enumerate_device_extension_properties(gpu),
            )
        };
        let lacks = |missing: String| Error::Unsuitable { device: name(&properties), missing };
        if properties.api_version < Self::API_VERSION {
            return Err(lacks("Vulkan 1.1".into()));
        }
        let (has, floor) = (Capabilities::limits(&properties.limits), Capabilities::FLOOR);
        for (limit, has, needs) in [
            ("maxComputeSharedMemorySize", has.shared_bytes, floor.shared_bytes),
            ("maxComputeWorkGroupInvocations", has.invocations, floor.invocations),
            ("maxPerStageDescriptorStorageBuffers", has.storage_buffers, floor.storage_buffers),
            ("maxStorageBufferRange", has.storage_bytes, floor.storage_bytes),
            ("maxImageDimension2D", has.image_size, floor.image_size),
        ] {
            if has < needs {
                return Err(lacks(format!("a {limit} of {needs}")));
            }
        }
        let family = |flags| families.iter().position(|f| f.queue_flags.contains(flags));
        let queue_family = family(vk::QueueFlags::COMPUTE | vk::QueueFlags::GRAPHICS)
            .or_else(|| family(vk::QueueFlags::COMPUTE))
            .ok_or_else(|| lacks("a compute queue".into()))? as u32;
        // A device that offers the portability subset, as MoltenVK does, must have it enabled.
        let offered = offered.context("the list of device extensions")?;
        let extensions = among(&offered, &[ash::khr::portability_subset::NAME]);
        Ok(Self { extensions, features: Default::default(), queue_family })
    }
}

/// Those of the `wanted` extensions that are offered.
pub(super) fn among(
    offered: &[vk::ExtensionProperties],
    wanted: &[&'static CStr],
) -> Vec<&'static CStr> {
    let has = |name: &&CStr| offered.iter().any(|e| e.extension_name_as_c_str() == Ok(*name));
    wanted.iter().copied().filter(has).collect()
}

pub(super) fn name(properties: &vk::PhysicalDeviceProperties) -> String {
    properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
}

/// What the renderer may use of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub shared_bytes: u32,
    /// Invocations in a workgroup.
    pub invocations: u32,
    /// Storage buffers in a shader.
    pub storage_buffers: u32,
    /// Bytes in a storage buffer binding.
    pub storage_bytes: u32,
    /// Width and height of an image.
    pub image_size: u32,
    /// The subgroup size, if compute shaders can vote, ballot, shuffle and do subgroup arithmetic.
    pub subgroup_size: Option<u32>,
    /// Whether uploads may go straight to device memory that the host can map.
    pub mapped_device_memory: bool,
}

impl Capabilities {
    /// What Vulkan 1.1 guarantees.
    pub const FLOOR: Self = Self {
        shared_bytes: 16 << 10,
        invocations: 128,
        storage_buffers: 4,
        storage_bytes: 128 << 20,
        image_size: 4096,
        subgroup_size: None,
        mapped_device_memory: false,
    };

    /// The largest alignment that a device can ask of a buffer binding's offset.
    pub const BINDING_ALIGNMENT: usize = 256;

    fn limits(limits: &vk::PhysicalDeviceLimits) -> Self {
        Self {
            shared_bytes: limits.max_compute_shared_memory_size,
            invocations: limits.max_compute_work_group_invocations,
            storage_buffers: limits.max_per_stage_descriptor_storage_buffers,
            storage_bytes: limits.max_storage_buffer_range,
            image_size: limits.max_image_dimension2_d,
            ..Self::FLOOR
        }
    }

    pub(super) fn of(instance: &ash::Instance, gpu: vk::PhysicalDevice) -> Self {
        use vk::SubgroupFeatureFlags as Can;
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        // SAFETY: the GPU is the instance's, and both have Vulkan 1.1.
        unsafe { instance.get_physical_device_properties2(gpu, &mut properties) };
        let limits = Self::limits(&properties.properties.limits);
        let operations = Can::BASIC | Can::VOTE | Can::BALLOT | Can::SHUFFLE | Can::ARITHMETIC;
        let usable = subgroups.supported_stages.contains(vk::ShaderStageFlags::COMPUTE)
            && subgroups.supported_operations.contains(operations);
        Self {
            subgroup_size: usable.then_some(subgroups.subgroup_size),
            mapped_device_memory: true,
            ..limits
        }
    }
}
