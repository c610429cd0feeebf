//! The vertex queue.

use tessera_model::reg::Topology;
use tessera_model::vertex::Vertex;

#[derive(Default)]
pub struct Queue(Vec<Vertex>);

impl Queue {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Adds a vertex and returns the primitive that it completes, padded with its last vertex.
    pub fn push(&mut self, topology: Topology, vertex: Vertex) -> Option<[Vertex; 3]> {
        self.0.push(vertex);
        if self.0.len() < topology.vertices() {
            return None;
        }
        let primitive = [0, 1, 2].map(|i| self.0.get(i).copied().unwrap_or(vertex));
        match topology {
            Topology::LineStrip | Topology::TriangleStrip => _ = self.0.remove(0),
            Topology::TriangleFan => _ = self.0.remove(1),
            _ => self.0.clear(),
        }
        (topology != Topology::Reserved).then_some(primitive)
    }
}
