//! The helper processes, and the handle that stops them.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use super::error::SessionError;
use crate::formats::{self, Decoded};
use crate::khronos::{self, Rules, Tools};
use crate::probe::{Probe, ProbeError};
use crate::process::{Cancel, Janitor};

pub struct Context {
    pub abort: Cancel,
    pub tools: Arc<Tools>,
    /// These go on working after `abort`, so that the result can still be written as assembly.
    pub saving_tools: Tools,
    pub worker: Option<PathBuf>,
}

impl Context {
    /// `worker` is a program that calls [`serve_if_asked`].
    pub fn new(worker: Option<PathBuf>, abort: Cancel) -> Self {
        let tools = (worker.clone()).map_or_else(Tools::in_process, Tools::with_worker);
        Context {
            tools: Arc::new(tools.stopped_by(abort.clone())),
            saving_tools: tools,
            abort,
            worker,
        }
    }

    pub fn probe(&self) -> Result<Probe<'_>, ProbeError> {
        Ok(Probe {
            executable: self.worker.as_deref().ok_or(ProbeError::NoWorker)?,
            abort: &self.abort,
        })
    }

    pub fn load(&self, path: &Path) -> Result<Vec<u32>, SessionError> {
        Ok(self.decode(path, &read(path)?, &Rules::universal())?.words)
    }

    /// Assembly that states no version gets one that `rules` take.
    pub fn decode(
        &self,
        path: &Path,
        bytes: &[u8],
        rules: &Rules,
    ) -> Result<Decoded, SessionError> {
        formats::decode_up_to(bytes, rules.newest_version(), &self.tools).map_err(|cause| {
            SessionError::Format {
                path: path.to_owned(),
                cause,
            }
        })
    }
}

pub fn read(path: &Path) -> Result<Vec<u8>, SessionError> {
    formats::read(path).map_err(|cause| SessionError::Read {
        path: path.to_owned(),
        cause,
    })
}

/// Lets your own program be a [worker](crate::Reducer::worker). Call it first in `main`, before any
/// thread starts, and return the exit code if there is one. A worker for the tests on a driver needs
/// the feature `vulkan`.
pub fn serve_if_asked() -> Option<ExitCode> {
    #[cfg(feature = "vulkan")]
    crate::probe::serve_if_asked();
    if std::env::args_os().nth(1)? == khronos::WORKER_FLAG {
        return Some(khronos::serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS));
    }
    Janitor::serve_if_asked()
}
