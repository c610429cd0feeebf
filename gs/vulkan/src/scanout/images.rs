//! The images of scanout, each at the size that it is needed.

use std::sync::Arc;

use crate::error::Result;
use crate::gpu::{Commands, Device, Image, RING};

/// An image that can change size while the GPU and the host still use the old one.
pub struct Resizable {
    name: &'static str,
    current: Option<Image>,
    /// Allocated for the coming frame.
    next: Option<Image>,
    /// Replaced images, with the frames shown since.
    retired: Vec<(Image, usize)>,
}

impl Resizable {
    pub fn new(name: &'static str) -> Self {
        Self { name, current: None, next: None, retired: Vec::with_capacity(RING + 2) }
    }

    pub fn get(&self) -> Option<&Image> {
        self.current.as_ref()
    }

    /// Allocates what `advance` will need, and leaves the current image alone.
    pub fn reserve(&mut self, device: &Arc<Device>, size: Option<[u32; 2]>) -> Result<()> {
        let fits = |image: &Image| Some(image.size()) == size;
        self.next.take_if(|image| !fits(image));
        let mut held =
            self.current.iter().chain(&self.next).chain(self.retired.iter().map(|r| &r.0));
        if let (Some(size), false) = (size, held.any(fits)) {
            self.next = Some(Image::new(device, self.name, size)?);
        }
        Ok(())
    }

    /// Starts a frame at the reserved size, and says whether the image has kept its content.
    pub fn advance(&mut self, commands: &mut Commands, size: Option<[u32; 2]>) -> bool {
        let kept = self.get().map(Image::size) == size;
        if !kept {
            let reusable = self.retired.iter().position(|(image, _)| Some(image.size()) == size);
            let next = reusable.map(|at| self.retired.swap_remove(at).0).or(self.next.take());
            next.iter().for_each(|image| commands.discard(image));
            self.retired.extend(std::mem::replace(&mut self.current, next).map(|image| (image, 0)));
        }
        // The host has finished with an image once a submission after the frame that replaced it
        // has. Every frame submits, so opening this command buffer has waited for that one.
        self.retired.retain_mut(|(_, frames)| {
            *frames += 1;
            *frames <= RING + 1
        });
        kept
    }
}
