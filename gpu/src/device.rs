//! The GPU, and the few calls that are made of its driver. All of this crate's `unsafe` code is here, or is a launch.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use bytemuck::Pod;
use cudarc::{
    driver::{
        CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError, result, sys,
    },
    nvrtc::Ptx,
};

use crate::{
    error::{Error, describe},
    task::Block,
};

pub const PTX: &str = include_str!("../cuda/kernels.ptx");

/// Tensor cores multiply bits by AND from this compute capability on, which is Ampere's.
const LEAST_CAPABILITY: (i32, i32) = (8, 0);
/// The driver numbers CUDA 12.1 so. That is the first with every call that is made here.
const LEAST_DRIVER: i32 = 12_010;
/// Each thread keeps to one of these, so that its kernels run while another takes in its candidates.
const STREAMS: usize = 32;

#[derive(Debug)]
pub struct Gpu {
    name: String,
    room: usize,
    module: Arc<CudaModule>,
    streams: Vec<Arc<CudaStream>>,
    /// Those that have been needed, by name.
    scan_kernels: Mutex<HashMap<&'static str, ScanKernel>>,
}

#[derive(Clone, Debug)]
pub struct ScanKernel {
    pub function: CudaFunction,
    pub block: Block,
}

/// A kernel's argument that is passed by value.
#[repr(transparent)]
pub struct ByValue<T>(pub T);

// SAFETY: a `Pod` type has no padding and no invalid values, so its bytes can be copied to the device.
#[allow(unsafe_code)]
unsafe impl<T: Pod> DeviceRepr for ByValue<T> {}

impl Gpu {
    /// Opens the first GPU that `CUDA_VISIBLE_DEVICES` lets this process see.
    #[allow(unsafe_code)]
    pub fn open() -> Result<Self, Error> {
        // SAFETY: this loads NVIDIA's driver, whose initialisers are sound to run at any time.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::Unusable("NVIDIA's driver, libcuda.so.1, is not installed".into()));
        }
        let refused = |error| Error::Unusable(format!("the driver says: {}", describe(error)));
        let mut version = 0;
        // SAFETY: the driver writes one integer.
        unsafe { sys::cuDriverGetVersion(&raw mut version) }.result().map_err(refused)?;
        if version < LEAST_DRIVER {
            return Err(Error::Unusable("NVIDIA's driver is older than release 530, for CUDA 12.1".into()));
        }
        let context = CudaContext::new(0).map_err(refused)?;
        let name = context.name().map_err(refused)?;
        let (major, minor) = context.compute_capability().map_err(refused)?;
        if (major, minor) < LEAST_CAPABILITY {
            return Err(Error::Unusable(format!(
                "the {name} has compute capability {major}.{minor}, and not 8.0 or more"
            )));
        }
        Self::start(&context, name).map_err(refused)
    }

    #[allow(unsafe_code)]
    fn start(context: &Arc<CudaContext>, name: String) -> Result<Self, DriverError> {
        // A thread that waits for the GPU then leaves its core to the others.
        context.set_blocking_synchronize()?;
        // SAFETY: a buffer is used on another stream only once its own has finished writing it, and is dropped only
        // once every kernel that reads it has finished. `Arranged` and `Tile` see to that.
        unsafe { context.disable_event_tracking() };
        if context.has_async_alloc() {
            // By default the driver hands freed memory back to the system at every wait, and that is slow to get again.
            let mut kept_bytes = u64::MAX;
            let attribute = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            // SAFETY: the device is the context's, and the driver documents this attribute as a 64-bit integer.
            unsafe {
                let pool = result::device::get_default_mem_pool(context.cu_device())?;
                result::mem_pool::set_attribute(pool, attribute, (&raw mut kept_bytes).cast())?;
            }
        }
        let module = context.load_module(Ptx::from_src(PTX))?;
        let streams = (0..STREAMS).map(|_| context.new_stream()).collect::<Result<_, _>>()?;
        let (free, _) = context.mem_get_info()?;
        // The rest is for the kernels' stacks, which take up to a quarter of a card.
        Ok(Self { name, room: free / 2, module, streams, scan_kernels: Mutex::default() })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The bytes of its memory that genotypes may take.
    pub fn room(&self) -> usize {
        self.room
    }

    pub(crate) fn kernel(&self, name: &str) -> Result<CudaFunction, Error> {
        Ok(self.module.load_function(name)?)
    }

    pub(crate) fn scan_kernel(&self, name: &'static str) -> Result<ScanKernel, Error> {
        let mut kernels = self.scan_kernels.lock().expect("no thread panics while it loads a kernel");
        if let Some(kernel) = kernels.get(name) {
            return Ok(kernel.clone());
        }
        let stream = self.stream();
        let bytes = stream.clone_dtoh(&self.module.get_global(&format!("{name}_block"), stream)?)?;
        stream.synchronize()?;
        let kernel = ScanKernel { function: self.kernel(name)?, block: bytemuck::pod_read_unaligned(&bytes) };
        kernels.insert(name, kernel.clone());
        Ok(kernel)
    }

    pub(crate) fn stream(&self) -> &Arc<CudaStream> {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local! {
            static THREAD: usize = THREADS.fetch_add(1, Relaxed);
        }
        &self.streams[THREAD.with(|&thread| thread % STREAMS)]
    }
}

/// Some of the GPU's memory.
#[derive(Debug)]
pub struct Buffer(CudaSlice<u8>);

impl Buffer {
    /// Room for `count` values, which a kernel must write before anything reads them.
    #[allow(unsafe_code)]
    pub fn empty<T: Pod>(stream: &Arc<CudaStream>, count: usize) -> Result<Self, Error> {
        // SAFETY: any byte is valid.
        Ok(Self(unsafe { stream.alloc(count * size_of::<T>()) }?))
    }

    pub fn of<T: Pod>(stream: &Arc<CudaStream>, values: &[T]) -> Result<Self, Error> {
        Ok(Self(stream.clone_htod(bytemuck::cast_slice::<T, u8>(values))?))
    }

    pub fn address(&self) -> u64 {
        self.0.device_ptr(self.0.stream()).0
    }

    /// Sets the bytes from `first` on to zero.
    pub fn clear_from(&mut self, first: usize) -> Result<(), Error> {
        Ok(self.0.stream().clone().memset_zeros(&mut self.0.slice_mut(first..))?)
    }

    /// The first values.
    pub fn read<T: Pod>(&self, count: usize) -> Result<Vec<T>, Error> {
        let mut values = vec![T::zeroed(); count];
        if count > 0 {
            let bytes = bytemuck::cast_slice_mut::<T, u8>(&mut values);
            self.0.stream().memcpy_dtoh(&self.0.slice(..bytes.len()), bytes)?;
            self.0.stream().synchronize()?;
        }
        Ok(values)
    }
}

impl Drop for Buffer {
    /// Freeing needs the context to be current on this thread. Where it cannot be made so, the GPU has failed, and the
    /// next call reports that.
    fn drop(&mut self) {
        let context = self.0.context();
        context.record_err(context.bind_to_thread());
    }
}
