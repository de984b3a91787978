//! Arrays laid end to end in 64-bit words, each after its length in bytes. Checkpoints and hosts both use this.

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;
use throng_compile::{Malformed, Worker, export_state, import_state};
use throng_model::State;

#[derive(Clone, Default)]
pub struct Parcel(pub Vec<u64>);

impl Parcel {
    pub fn put<T: Pod>(&mut self, array: &[T]) -> &mut Parcel {
        let (bytes, start) = (bytemuck::cast_slice::<T, u8>(array), self.0.len() + 1);
        self.0.push(bytes.len() as u64);
        self.0.resize(start + bytes.len().div_ceil(8), 0);
        bytemuck::cast_slice_mut(&mut self.0[start..])[..bytes.len()].copy_from_slice(bytes);
        self
    }

    pub fn put_json(&mut self, value: &impl Serialize) -> &mut Parcel {
        self.put(&serde_json::to_vec(value).expect("plain data can be written"))
    }

    /// Puts states that were once packed, each as a stream of its own.
    pub fn put_states(&mut self, worker: &Worker, states: &[State]) -> &mut Parcel {
        self.put(&[states.len() as u32]);
        for (definitions, row) in states.iter().filter_map(|state| export_state(worker, state)) {
            self.put(&definitions).put(&row);
        }
        self
    }
}

/// Takes a parcel apart, in the order in which it was made.
pub struct Contents<'a>(pub &'a mut [u64]);

impl<'a> Contents<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn array<T: Pod>(&mut self) -> Result<&'a mut [T], Malformed> {
        let bytes = *self.0.split_off_first_mut().ok_or(Malformed)? as usize;
        let words = self.0.split_off_mut(..bytes.div_ceil(8)).ok_or(Malformed)?;
        bytemuck::try_cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(words)[..bytes]).map_err(|_| Malformed)
    }

    pub fn one<T: Pod>(&mut self) -> Result<T, Malformed> {
        self.array()?.first().copied().ok_or(Malformed)
    }

    pub fn json<T: DeserializeOwned>(&mut self) -> Result<T, Malformed> {
        serde_json::from_slice(self.array()?).map_err(|_| Malformed)
    }

    pub fn states(&mut self, worker: &Worker) -> Result<Vec<State>, Malformed> {
        (0..self.one::<u32>()?).map(|_| import_state(worker, self.array()?, self.array()?)).collect()
    }
}
