//! A folder with a small shader in it, in which to run the executable.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler};
use tempfile::TempDir;

pub const EXECUTABLE: &str = env!("CARGO_BIN_EXE_spv-reduce");

/// The shader's file, and its default output.
pub const INPUT: &str = "shader.spv";
pub const OUTPUT: &str = "shader.reduced.spv";

/// Tests look for the text `needle` in it.
pub const SHADER: &str = r#"
               OpCapability Shader
               OpMemoryModel Logical GLSL450
               OpEntryPoint Fragment %main "main" %colour
               OpExecutionMode %main OriginUpperLeft
               OpName %colour "needle"
               OpName %main "hay"
               OpDecorate %colour Location 0
       %void = OpTypeVoid
  %signature = OpTypeFunction %void
      %float = OpTypeFloat 32
    %pointer = OpTypePointer Output %float
     %colour = OpVariable %pointer Output
        %one = OpConstant %float 1
  %also_one = OpConstant %float 1
       %main = OpFunction %void None %signature
      %entry = OpLabel
        %sum = OpFAdd %float %one %also_one
     %unused = OpFMul %float %sum %sum
               OpStore %colour %sum
               OpReturn
               OpFunctionEnd
"#;

/// The version is that of a `; Version: 1.3` comment, or else 1.0.
pub fn assemble(text: &str) -> Vec<u32> {
    let assembler = assembler::create(Some(TargetEnv::Universal_1_6));
    let binary = assembler.assemble(text, Default::default()).unwrap();
    let mut words = binary.as_words().to_vec();
    let minor = text
        .split_once("; Version: 1.")
        .map_or(0, |(_, rest)| rest[..1].parse().unwrap());
    words[1] = 1 << 16 | minor << 8;
    words
}

pub fn binary(text: &str) -> Vec<u8> {
    bytemuck::cast_slice(&assemble(text)).to_vec()
}

pub fn contains(bytes: &[u8], text: &str) -> bool {
    bytes
        .windows(text.len())
        .any(|window| window == text.as_bytes())
}

/// Waits for something that must happen; the limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = Sandbox {
            root: folder.path().canonicalize().unwrap(),
            _folder: folder,
        };
        sandbox.write(INPUT, binary(SHADER));
        fs::create_dir(sandbox.temporaries()).unwrap();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// The executable's temporary folder. Its name breaks any command that fails to quote it.
    pub fn temporaries(&self) -> PathBuf {
        self.path("it's $temporary; \"really\"")
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn lines(&self, name: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// Writes a shell script, in which `$SANDBOX` is this folder.
    pub fn script(&self, name: &str, body: &str) {
        self.executable(name, &format!("#!/bin/sh\n{body}\n"));
    }

    pub fn executable(&self, name: &str, contents: &str) {
        // Another process writes it: if we held it open while a parallel test forked, running it
        // could fail as "text file busy".
        self.write("draft", contents);
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let copied = Command::new("cp")
            .args([self.path("draft"), self.path(name)])
            .status();
        assert!(copied.unwrap().success());
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs the C compiler in this folder.
    #[track_caller]
    pub fn cc(&self, arguments: &[&str]) {
        let status = Command::new("cc")
            .args(arguments)
            .current_dir(&self.root)
            .status();
        assert!(status.unwrap().success());
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(EXECUTABLE);
        command
            .args(arguments)
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command
            .env("SANDBOX", &self.root)
            .env("XDG_STATE_HOME", self.path("state"))
            .env("TMPDIR", self.temporaries());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs `test` on the shader.
    pub fn reduce(&self, test: &str, flags: &[&str]) -> Run {
        self.run(&[&[INPUT, "--test", test], flags].concat())
    }

    #[track_caller]
    pub fn assert_reduced_to_needle(&self, name: &str) {
        let result = self.read(name);
        assert!(contains(&result, "needle") && !contains(&result, "hay"));
    }
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Run {
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn fails(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        for phrase in phrases {
            assert!(self.stderr.contains(phrase), "no {phrase:?} in {self:#?}");
        }
        self
    }
}
