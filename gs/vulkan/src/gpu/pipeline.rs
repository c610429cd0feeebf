//! Compute pipelines and their descriptors.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;
use std::thread;

use ash::vk;

use super::object::Object;
use super::{Buffer, Device, Image};
use crate::error::{Context, Result};

/// A compiled shader; see [`shader!`](crate::shader).
#[derive(Clone, Copy)]
pub struct Shader {
    pub name: &'static str,
    pub spirv: &'static [u8],
}

/// Embeds `shaders/NAME.comp`, given `"NAME"`, or one of its variants, given `"NAME.MACRO"`.
#[doc(hidden)]
#[macro_export]
macro_rules! shader {
    ($name:literal) => {
        $crate::gpu::Shader {
            name: $name,
            spirv: include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".spv")),
        }
    };
}

/// The bindings of descriptor set 0, with [`Layout::PUSH_BYTES`] of push constants.
pub struct Layout {
    pub(super) pipeline: Object<vk::PipelineLayout>,
    set: Object<vk::DescriptorSetLayout>,
    kinds: Vec<vk::DescriptorType>,
}

impl Layout {
    /// What Vulkan guarantees.
    pub const PUSH_BYTES: usize = 128;

    /// A layout whose binding `n` is of `kinds[n]`.
    pub fn new(
        device: &Arc<Device>,
        name: &'static str,
        kinds: &[vk::DescriptorType],
    ) -> Result<Arc<Self>> {
        let stage = vk::ShaderStageFlags::COMPUTE;
        let binding = |(&kind, n)| {
            vk::DescriptorSetLayoutBinding::default()
                .binding(n)
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(stage)
        };
        let bindings: Vec<_> = kinds.iter().zip(0..).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let raw = device.raw();
        // SAFETY: the description is complete and outlives the call.
        let set = unsafe { raw.create_descriptor_set_layout(&info, None) };
        let set = Object::new(device, name, set)?;
        let push =
            [vk::PushConstantRange::default().stage_flags(stage).size(Self::PUSH_BYTES as _)];
        let sets = [*set];
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&push);
        // SAFETY: as above.
        let pipeline = unsafe { raw.create_pipeline_layout(&info, None) };
        Ok(Arc::new(Self {
            pipeline: Object::new(device, name, pipeline)?,
            set,
            kinds: kinds.into(),
        }))
    }
}

pub struct Pipeline {
    pub(super) object: Object<vk::Pipeline>,
}

impl Pipeline {
    /// Builds a pipeline, on any thread. `constants[n]` is the value of `constant_id = n`.
    pub fn new(layout: &Layout, shader: Shader, constants: &[u32]) -> Result<Self> {
        let device = &layout.set.device;
        let code = ash::util::read_spv(&mut Cursor::new(shader.spirv)).expect("built as SPIR-V");
        let info = vk::ShaderModuleCreateInfo::default().code(&code);
        // SAFETY: the code is glslang's output for Vulkan 1.1.
        let module = unsafe { device.raw().create_shader_module(&info, None) };
        let module = Object::new(device, shader.name, module)?;
        let entry = |n| vk::SpecializationMapEntry { constant_id: n, offset: 4 * n, size: 4 };
        let entries: Vec<_> = (0..constants.len() as u32).map(entry).collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(constants));
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(*module)
            .name(c"main")
            .specialization_info(&specialization);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(*layout.pipeline);
        // SAFETY: the description outlives the call, and Vulkan synchronises the cache internally.
        let created = unsafe { device.raw().create_compute_pipelines(device.cache, &[info], None) };
        let created = created.map(|pipelines| pipelines[0]).map_err(|(_, result)| result);
        Ok(Self { object: Object::new(device, shader.name, created)? })
    }

    /// Builds pipelines side by side, a thread each.
    pub fn many<const N: usize>(requests: [(&Layout, Shader, &[u32]); N]) -> Result<[Self; N]> {
        let built: Result<Vec<_>> = thread::scope(|scope| {
            let threads = requests.map(|(layout, shader, constants)| {
                scope.spawn(move || Self::new(layout, shader, constants))
            });
            let join = |thread: thread::ScopedJoinHandle<_>| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            threads.into_iter().map(join).collect()
        });
        Ok(built?.try_into().unwrap_or_else(|_| unreachable!("each request gives one pipeline")))
    }
}

/// A descriptor set. It may be changed only while no open or unfinished submission binds it.
pub struct DescriptorSet {
    pub(super) raw: vk::DescriptorSet,
    pub(super) layout: Arc<Layout>,
    pool: Object<vk::DescriptorPool>,
}

impl DescriptorSet {
    pub fn new(layout: &Arc<Layout>) -> Result<Self> {
        const NAME: &str = "a descriptor set";
        let device = &layout.set.device;
        let size = |&ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 };
        let sizes: Vec<_> = layout.kinds.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
        // SAFETY: the description is complete and outlives the call.
        let pool = unsafe { device.raw().create_descriptor_pool(&info, None) };
        let pool = Object::new(device, NAME, pool)?;
        let sets = [*layout.set];
        let info =
            vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&sets);
        // SAFETY: the pool was sized for this one set.
        let raw = unsafe { device.raw().allocate_descriptor_sets(&info) }.context(NAME)?[0];
        Ok(Self { raw, layout: layout.clone(), pool })
    }

    pub fn set_buffer(&mut self, binding: u32, buffer: &Buffer) {
        self.set_buffer_range(binding, buffer, 0..buffer.size());
    }

    /// Binds some bytes of a buffer, from a multiple of
    /// [`BINDING_ALIGNMENT`](super::Capabilities::BINDING_ALIGNMENT).
    pub fn set_buffer_range(&mut self, binding: u32, buffer: &Buffer, bytes: Range<usize>) {
        assert!(bytes.end <= buffer.size());
        let (offset, range) = (bytes.start as u64, bytes.len() as u64);
        let info = [vk::DescriptorBufferInfo { buffer: buffer.raw(), offset, range }];
        self.write(binding, vk::WriteDescriptorSet::default().buffer_info(&info));
    }

    pub fn set_image(&mut self, binding: u32, image: &Image) {
        let info = [vk::DescriptorImageInfo::default()
            .image_view(image.integer_view())
            .image_layout(Image::LAYOUT)];
        self.write(binding, vk::WriteDescriptorSet::default().image_info(&info));
    }

    fn write(&mut self, binding: u32, write: vk::WriteDescriptorSet) {
        let kind = self.layout.kinds[binding as usize];
        let write = write.dst_set(self.raw).dst_binding(binding).descriptor_type(kind);
        // SAFETY: the binding exists, and by this type's rule the set is not in use.
        unsafe { self.pool.device.raw().update_descriptor_sets(&[write], &[]) };
    }
}
