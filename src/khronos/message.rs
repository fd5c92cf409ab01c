//! Requests to the tools, and the form in which they and their answers cross a socket.

use std::io::{self, ErrorKind, Read, Write};

use serde::Deserialize;
use serde::de::value::{self, U32Deserializer};

use super::{Rules, ffi, text};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
pub enum Operation {
    Validate,
    Diagnose,
    Optimise,
    Assemble,
    Disassemble,
    DisassembleExactly,
}

pub struct Request<'a> {
    pub operation: Operation,
    /// The encoded rules, the optimiser's flags (one a line), or the assembly.
    pub text: &'a str,
    pub words: &'a [u32],
}

#[derive(Default)]
pub struct Answer {
    pub text: String,
    pub words: Vec<u32>,
}

/// An answer, or the tool's reason for giving none.
pub type Reply = Result<Answer, String>;

impl Request<'_> {
    pub fn perform(&self) -> Reply {
        let mut answer = Answer::default();
        match self.operation {
            Operation::Validate | Operation::Diagnose => {
                let rules = Rules::decode(self.text).ok_or("unknown validation rules")?;
                ffi::validate(self.words, &rules, self.operation == Operation::Diagnose)?;
            }
            Operation::Optimise => answer.words = ffi::optimise(self.words, self.text.lines())?,
            Operation::Assemble => answer.words = text::assemble(self.text)?,
            Operation::Disassemble => answer.text = ffi::disassemble(self.words, ffi::Ids::Names)?,
            Operation::DisassembleExactly => answer.text = text::disassemble_exactly(self.words)?,
        }
        Ok(answer)
    }

    pub fn send(&self, channel: impl Write) -> io::Result<()> {
        send(channel, self.operation as u32, self.text, self.words)
    }
}

/// A request's operation, with the text and the words that it owns.
pub fn receive_request(channel: impl Read) -> io::Result<(Operation, String, Vec<u32>)> {
    let (tag, text, words) = receive(channel)?;
    let operation = Operation::deserialize(U32Deserializer::<value::Error>::new(tag))
        .map_err(|_| ErrorKind::InvalidData)?;
    Ok((operation, text, words))
}

const ANSWERED: u32 = 0;
const REJECTED: u32 = 1;

pub fn send_reply(channel: impl Write, reply: &Reply) -> io::Result<()> {
    match reply {
        Ok(answer) => send(channel, ANSWERED, &answer.text, &answer.words),
        Err(reason) => send(channel, REJECTED, reason, &[]),
    }
}

pub fn receive_reply(channel: impl Read) -> io::Result<Reply> {
    match receive(channel)? {
        (ANSWERED, text, words) => Ok(Ok(Answer { text, words })),
        (REJECTED, reason, _) => Ok(Err(reason)),
        _ => Err(ErrorKind::InvalidData.into()),
    }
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
