//! Scanout: from local memory to the image that the host shows.
//!
//! A whole frame takes one dispatch. Deinterlacing and the upscaler add one each.

mod images;

use std::sync::Arc;

use ash::vk::DescriptorType;
use tessera_model::crtc::parameters::{Parameters, UPSCALE_HEIGHT, UPSCALE_WIDTH};
use tessera_model::crtc::{Picture, Screen};
use tessera_model::memory;

use crate::error::{Error, Result};
use crate::gpu::{
    Access, Buffer, BufferKind, Capabilities, Commands, DescriptorSet, Device, Image, Layout,
    Pipeline, RING, Stage,
};
use crate::shader;
use images::Resizable;

const MEMORY: u32 = 0;
const PARAMETERS: u32 = 1;
const PICTURE: u32 = 2;
const WOVEN: u32 = 3;
const ENLARGED: u32 = 4;
const SCRATCH: u32 = 5;
const BINDINGS: [DescriptorType; 6] = [
    DescriptorType::STORAGE_BUFFER,
    DescriptorType::UNIFORM_BUFFER_DYNAMIC,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_IMAGE,
    DescriptorType::STORAGE_BUFFER,
];

/// The workgroup of every shader but the upscaler.
const GROUP: [u32; 2] = [16, 8];
const PARAMETER_STRIDE: usize =
    size_of::<Parameters>().next_multiple_of(Capabilities::BINDING_ALIGNMENT);

/// EXTWRITE's work in a frame.
pub struct Feedback {
    pub parameters: Parameters,
    /// The sample planes to write.
    pub planes: u32,
}

pub struct Scanout {
    device: Arc<Device>,
    layout: Arc<Layout>,
    merge: Pipeline,
    deinterlace: Pipeline,
    upscale: Pipeline,
    extwrite: Pipeline,
    /// A set, and room for the display's and EXTWRITE's parameters, for each submission in flight.
    sets: Vec<DescriptorSet>,
    parameters: Buffer,
    output: Resizable,
    /// The upscaler's input.
    merged: Resizable,
    woven: Resizable,
    /// The parity of the newest field in `woven`.
    last_parity: Option<i32>,
    scratch: Option<Buffer>,
    download: Option<Buffer>,
}

/// The sizes of the output, merged and woven images, where they are needed.
fn sizes(screen: &Screen) -> [Option<[u32; 2]>; 3] {
    [
        Some([screen.geometry.width, screen.geometry.height]),
        screen.is_upscaled().then(|| screen.merged_size()),
        screen.is_deinterlaced().then(|| screen.merged_size()),
    ]
}

fn groups(size: [i32; 2], group: [u32; 2], depth: u32) -> [u32; 3] {
    [(size[0] as u32).div_ceil(group[0]), (size[1] as u32).div_ceil(group[1]), depth]
}

impl Scanout {
    pub fn new(device: &Arc<Device>) -> Result<Self> {
        let layout = Layout::new(device, "scanout", &BINDINGS)?;
        let shaders =
            [shader!("scanout"), shader!("deinterlace"), shader!("upscale"), shader!("extwrite")];
        let [merge, deinterlace, upscale, extwrite] =
            Pipeline::many(shaders.map(|shader| (&*layout, shader, &[][..])))?;
        let bytes = 2 * RING * PARAMETER_STRIDE;
        let parameters = Buffer::new(device, "scanout parameters", BufferKind::Upload, bytes)?;
        let mut sets =
            (0..RING).map(|_| DescriptorSet::new(&layout)).collect::<Result<Vec<_>>>()?;
        for set in &mut sets {
            set.set_buffer_range(PARAMETERS, &parameters, 0..size_of::<Parameters>());
        }
        Ok(Self {
            device: device.clone(),
            layout,
            merge,
            deinterlace,
            upscale,
            extwrite,
            sets,
            parameters,
            output: Resizable::new("the picture"),
            merged: Resizable::new("the upscaler's input"),
            woven: Resizable::new("the deinterlacer's fields"),
            last_parity: None,
            scratch: None,
            download: None,
        })
    }

    /// Makes the next field the first, for when it does not follow from the last.
    pub fn forget_fields(&mut self) {
        self.last_parity = None;
    }

    /// Allocates all that recording a frame needs. A failure leaves the last picture as it is.
    pub fn reserve(&mut self, screen: &Screen, feedback: bool) -> Result<()> {
        if feedback && self.scratch.is_none() {
            let scratch = Buffer::new(&self.device, "EXTWRITE", BufferKind::Device, memory::BYTES);
            self.scratch = Some(scratch?);
        }
        let images = [&mut self.output, &mut self.merged, &mut self.woven];
        images
            .into_iter()
            .zip(sizes(screen))
            .try_for_each(|(i, size)| i.reserve(&self.device, size))
    }

    /// Records a reserved frame into the open command buffer, which is then to be submitted.
    pub fn record(
        &mut self,
        commands: &mut Commands,
        memory: &Buffer,
        screen: &Screen,
        mut parameters: Parameters,
        feedback: Option<Feedback>,
    ) -> &Image {
        commands.stage(Stage::Scanout);
        // Drawing must have finished, and so must the host's reads of the last picture.
        commands.barrier_between(Access::ANY, Access::COMPUTE);
        let [output_size, merged_size, woven_size] = sizes(screen);
        self.output.advance(commands, output_size);
        self.merged.advance(commands, merged_size);
        let kept = self.woven.advance(commands, woven_size);
        let last_parity = self.last_parity.replace(parameters.parity);
        parameters.has_history = (kept && last_parity == Some(1 - parameters.parity)).into();

        let output = self.output.get().expect("the frame was reserved");
        let set = &mut self.sets[commands.slot()];
        set.set_buffer(MEMORY, memory);
        set.set_image(PICTURE, self.merged.get().unwrap_or(output));
        set.set_image(WOVEN, self.woven.get().unwrap_or(output));
        set.set_image(ENLARGED, output);
        self.scratch.iter().for_each(|scratch| set.set_buffer(SCRATCH, scratch));

        self.bind(commands, 0, &parameters);
        let pixels = groups(parameters.size, GROUP, 1);
        commands.bind_pipeline(&self.merge);
        commands.dispatch(pixels);
        if screen.is_deinterlaced() {
            commands.barrier();
            commands.bind_pipeline(&self.deinterlace);
            commands.dispatch(pixels);
        }
        if screen.is_upscaled() {
            commands.barrier();
            commands.bind_pipeline(&self.upscale);
            let size = parameters.size.map(|n| n * parameters.upscale);
            commands.dispatch(groups(size, [UPSCALE_WIDTH, UPSCALE_HEIGHT], 1));
        }
        if let Some(feedback) = feedback {
            self.record_feedback(commands, &feedback);
        }
        commands.barrier_between(Access::COMPUTE, Access::ANY);
        self.output.get().expect("the frame was reserved")
    }

    fn bind(&mut self, commands: &mut Commands, index: usize, parameters: &Parameters) {
        let offset = (2 * commands.slot() + index) * PARAMETER_STRIDE;
        let bytes = bytemuck::bytes_of(parameters);
        self.parameters.mapped_mut()[offset..][..bytes.len()].copy_from_slice(bytes);
        commands.bind_set(&self.sets[commands.slot()], &[offset as u32]);
    }

    fn record_feedback(&mut self, commands: &mut Commands, feedback: &Feedback) {
        let Feedback { parameters, planes } = feedback;
        self.bind(commands, 1, parameters);
        commands.bind_pipeline(&self.extwrite);
        let batch = memory::WORDS as u32 / (parameters.size[0] * parameters.size[1]) as u32;
        // Plane 0 comes last, since it stands in for the samples that a circuit lacks.
        for first in (0..*planes).step_by(batch as usize).rev() {
            for stores in [0, 1] {
                commands.barrier();
                commands.push(&self.layout, &[first, stores]);
                commands.dispatch(groups(parameters.size, GROUP, batch.min(planes - first)));
            }
        }
    }

    /// Waits for the last picture and copies it to the host.
    pub fn read(&mut self, commands: &mut Commands) -> Result<Picture> {
        let image = self.output.get().ok_or(Error::NoFrame)?;
        let [width, height] = image.size();
        let bytes = 4 * width as usize * height as usize;
        let download = match self.download.take().filter(|buffer| buffer.size() == bytes) {
            Some(buffer) => buffer,
            None => Buffer::new(&self.device, "a picture's copy", BufferKind::Download, bytes)?,
        };
        let download = self.download.insert(download);
        commands.begin()?;
        commands.copy_image(image, download);
        commands.barrier_between(Access::TRANSFER, Access::HOST | Access::TRANSFER);
        commands.wait_all()?;
        Ok(Picture { width, height, pixels: download.mapped().to_vec() })
    }
}
