//! Requests to the tools, and the form in which they and their answers cross a socket.

use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use serde::Deserialize;
use serde::de::value::{self, U32Deserializer};

use super::backend::{Backend, Ids};
use super::complaint::Complaint;
use super::error::{Refusal, ToolError};
use super::installed::Installed;
use super::rules::Rules;
use super::{exact, text};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Operation {
    Validate,
    Diagnose,
    Optimise,
    Assemble,
    Disassemble,
    DisassembleExactly,
    Explain,
}

pub struct Request<'a> {
    pub operation: Operation,
    /// Even if newer tools are installed.
    pub is_for_built_in: bool,
    /// The encoded rules, the optimiser's flags (one a line), or the assembly.
    pub text: &'a str,
    pub words: &'a [u32],
}

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub words: Vec<u32>,
}

pub type Reply = Result<Answer, Refusal>;

impl Request<'_> {
    pub fn perform(&self, installed: Option<&Installed>) -> Reply {
        let (tools, words) = (self.backend(installed)?, self.words);
        let rules = || Rules::decode(self.text).ok_or(Refusal::saying("unknown validation rules"));
        let mut answer = Answer::default();
        match self.operation {
            Operation::Validate => answer.text = tools.validate(words, &rules()?, Ids::Numbers)?,
            Operation::Diagnose => answer.text = tools.validate(words, &rules()?, Ids::Names)?,
            Operation::Optimise => answer.words = self.optimise(installed)?,
            Operation::Assemble => answer.words = text::assemble(tools, self.text)?,
            Operation::Disassemble => answer.text = tools.disassemble(words, Ids::Names)?,
            Operation::DisassembleExactly => answer.text = exact::disassemble(tools, words)?,
            Operation::Explain => answer.words = exact::roles(tools, words)?,
        }
        Ok(answer)
    }

    pub fn send(&self, channel: impl Write) -> io::Result<()> {
        let tag = (self.operation as u32) << 1 | u32::from(self.is_for_built_in);
        send(channel, tag, self.text, self.words)
    }
}

#[cfg(feature = "built-in-tools")]
impl Request<'_> {
    fn backend<'a>(&self, installed: Option<&'a Installed>) -> Result<&'a dyn Backend, Refusal> {
        let installed = installed.filter(|_| !self.is_for_built_in);
        Ok(installed.map_or_else(|| &*super::built_in::LIBRARY as _, Installed::backend))
    }

    fn optimise(&self, _: Option<&Installed>) -> Result<Vec<u32>, Refusal> {
        super::built_in::optimise(self.words, self.text.lines()).map_err(Refusal::saying)
    }
}

#[cfg(not(feature = "built-in-tools"))]
impl Request<'_> {
    fn required(installed: Option<&Installed>) -> Result<&Installed, Refusal> {
        let lack = "this build has no SPIRV-Tools of its own, and no spirv-val is on PATH or in \
                    $VULKAN_SDK";
        installed.ok_or_else(|| Refusal::unavailable(io::Error::other(lack)))
    }

    fn backend<'a>(&self, installed: Option<&'a Installed>) -> Result<&'a dyn Backend, Refusal> {
        Self::required(installed).map(Installed::backend)
    }

    fn optimise(&self, installed: Option<&Installed>) -> Result<Vec<u32>, Refusal> {
        let programs = super::programs::Programs::beside(&Self::required(installed)?.validator);
        programs.optimise(self.words, &self.text.lines().collect::<Vec<_>>())
    }
}

/// Receives a request, and gives it to `answer`.
pub fn receive_request<T>(channel: impl Read, answer: impl FnOnce(Request) -> T) -> io::Result<T> {
    let (tag, text, words) = receive(channel)?;
    let operation = Operation::deserialize(U32Deserializer::<value::Error>::new(tag >> 1))
        .map_err(|_| ErrorKind::InvalidData)?;
    Ok(answer(Request {
        operation,
        is_for_built_in: tag & 1 == 1,
        text: &text,
        words: &words,
    }))
}

const ANSWERED: u32 = 0;
const REJECTED: u32 = 1;
/// A program that the worker ran, and not the worker itself.
const CRASHED: u32 = 2;
const UNAVAILABLE: u32 = 3;

pub fn send_reply(channel: impl Write, reply: &Reply) -> io::Result<()> {
    match reply {
        Ok(answer) => send(channel, ANSWERED, &answer.text, &answer.words),
        Err(Refusal::Rejected(Complaint { message, at })) => {
            let at = at.and_then(|at| u32::try_from(at).ok());
            send(channel, REJECTED, message, at.as_slice())
        }
        Err(Refusal::Failed(ToolError::Crashed(status))) => {
            send(channel, CRASHED, "", &[status.into_raw() as u32])
        }
        Err(Refusal::Failed(ToolError::Unavailable(cause))) => {
            send(channel, UNAVAILABLE, &cause.to_string(), &[])
        }
        Err(Refusal::Failed(error)) => send(channel, UNAVAILABLE, &error.to_string(), &[]),
    }
}

pub fn receive_reply(channel: impl Read) -> io::Result<Reply> {
    let (tag, text, words) = receive(channel)?;
    Ok(match (tag, words.first().copied()) {
        (ANSWERED, _) => Ok(Answer { text, words }),
        (REJECTED, at) => Err(Refusal::Rejected(Complaint {
            message: text,
            at: at.map(|at| at as usize),
        })),
        (CRASHED, Some(status)) => {
            let status = ExitStatus::from_raw(status as i32);
            Err(Refusal::Failed(ToolError::Crashed(status)))
        }
        (UNAVAILABLE, _) => Err(Refusal::unavailable(io::Error::other(text))),
        _ => return Err(ErrorKind::InvalidData.into()),
    })
}

/// One frame: a tag, two lengths, the text and the words. A single write wakes the reader once.
fn send(mut channel: impl Write, tag: u32, text: &str, words: &[u32]) -> io::Result<()> {
    let length = |length| u32::try_from(length).map_err(io::Error::other);
    let header = [tag, length(text.len())?, length(words.len())?];
    let parts = [
        bytemuck::cast_slice(&header),
        text.as_bytes(),
        bytemuck::cast_slice(words),
    ];
    channel.write_all(&parts.concat())
}

fn receive(mut channel: impl Read) -> io::Result<(u32, String, Vec<u32>)> {
    let mut header = [0u32; 3];
    channel.read_exact(bytemuck::cast_slice_mut(&mut header))?;
    let [tag, text_length, word_count] = header;
    let mut text = vec![0; text_length as usize];
    channel.read_exact(&mut text)?;
    let mut words = vec![0u32; word_count as usize];
    channel.read_exact(bytemuck::cast_slice_mut(&mut words))?;
    Ok((
        tag,
        String::from_utf8(text).map_err(io::Error::other)?,
        words,
    ))
}
