//! The text of a random program so far, and the values that its next instruction may use.

use std::fmt::Display;

use fastrand::Rng;

use super::types::{INT, Kind, NUMBERS, Type};

/// How many elements of each output buffer belong to one invocation.
pub const SLOTS: u32 = 512;

pub struct Writer {
    pub rng: Rng,
    /// Whether numbers have only 32 bits, which every device can take.
    pub is_plain: bool,
    pub globals: String,
    pub functions: String,
    pub code: String,
    pub block: String,
    /// What the current function calls the entry point's array.
    pub local: String,
    /// The floats among these are from -4 to 4.
    pub values: Vec<(Type, String)>,
    ids: u32,
    slots: [u32; NUMBERS.len()],
}

impl Writer {
    pub fn new(seed: u64, is_plain: bool) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            is_plain,
            globals: String::new(),
            functions: String::new(),
            code: String::new(),
            block: "%entry".to_owned(),
            local: "%local".to_owned(),
            values: Vec::new(),
            ids: 0,
            slots: [0; NUMBERS.len()],
        }
    }

    pub fn may_use(&self, ty: &Type) -> bool {
        !self.is_plain || [1, 32].contains(&ty.bits)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    pub fn id(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    pub fn line(&mut self, line: impl Display) {
        self.code += &format!("{line}\n");
    }

    pub fn label(&mut self, label: &str) {
        self.line(format!("{label} = OpLabel"));
        self.block = label.to_owned();
    }

    pub fn global(&mut self, definition: impl Display) -> String {
        let id = self.id();
        self.globals += &format!("{id} = {definition}\n");
        id
    }

    /// A name that does not start with `Op` is from `GLSL.std.450`.
    pub fn op(&mut self, name: &str, ty: impl Display, operands: impl Display) -> String {
        let id = self.id();
        match name.starts_with("Op") {
            true => self.line(format!("{id} = {name} {ty} {operands}")),
            false => self.line(format!("{id} = OpExtInst {ty} %glsl {name} {operands}")),
        }
        id
    }

    /// The same in every lane.
    pub fn constant(&mut self, ty: Type, value: impl Display) -> String {
        let scalar = self.global(format!("OpConstant {} {value}", ty.rows(1)));
        match ty.rows {
            1 => scalar,
            rows => self.global(format!(
                "OpConstantComposite {ty} {}",
                vec![scalar; rows as usize].join(" ")
            )),
        }
    }

    /// `value`, and a constant as the second operand.
    pub fn with(&mut self, name: &str, ty: Type, value: &str, constant: impl Display) -> String {
        let constant = self.constant(ty, constant);
        self.op(name, ty, format!("{value} {constant}"))
    }

    /// Points into this invocation's part of an output buffer.
    fn element(&mut self, ty: Type, slot: u32) -> String {
        let first = self.op("OpLoad", INT, "%first_slot");
        let index = self.with("OpIAdd", INT, &first, slot);
        self.op(
            "OpAccessChain",
            format!("{ty}_pointer"),
            format!("{ty}_output %zero {index}"),
        )
    }

    /// Stores every scalar in the next slot.
    pub fn output(&mut self, ty: Type, value: &str) {
        if let Some((part, count)) = ty.parts() {
            for index in 0..count {
                let value = self.op("OpCompositeExtract", part, format!("{value} {index}"));
                self.output(part, &value);
            }
        } else if let Some(buffer) = NUMBERS.iter().position(|&number| number == ty) {
            let pointer = self.element(ty, self.slots[buffer] % SLOTS);
            self.slots[buffer] += 1;
            self.line(format!("OpStore {pointer} {value}"));
        } else {
            let number = self.op("OpSelect", INT, format!("{value} %one %zero"));
            self.output(INT, &number);
        }
    }

    /// Outputs a result, and lets later instructions use it.
    pub fn keep(&mut self, ty: Type, mut value: String) {
        self.output(ty, &value);
        if ty.columns > 1 {
            return;
        }
        if ty.kind == Kind::Float {
            let [low, high] = [-4, 4].map(|bound| self.constant(ty, bound));
            value = self.op("FClamp", ty, format!("{value} {low} {high}"));
        }
        self.values.push((ty, value));
    }
}
