//! Compiles expression trees to code, node by node.

use std::sync::Arc;

use diorama_base::source::Span;
use diorama_ir::{Expr, Function, Index, ListFunction, LocalId, Model, Value, VarRef};
use foldhash::{HashMap, HashSet};

use super::memos::{Memo, can_be_remembered};
use super::operand::{Leaf, Now};
use super::symbols::Interner;
use super::tables::RowMap;
use super::{Code, Programs, Word, address, arithmetic};

/// How many of the last formulas a new one is compared with.
const MAX_COMPARED: usize = 12;
/// The most atoms that a model gets for texts which no formula names.
const MAX_SPARE_ATOMS: usize = 10_000;

/// Gathers the formulas of a model, and compiles each once.
pub struct Compiler<'m> {
    pub(super) model: &'m Model,
    pub(super) interner: Interner,
    /// The formulas that have been added, and have code.
    roots: HashMap<usize, Code>,
    /// Those of them that differ, in their order.
    recent: Vec<(&'m Expr, Code)>,
    /// Each node that has been compiled, since formulas share their `let`s.
    nodes: HashMap<usize, Option<Node>>,
    /// The locals that code has bound, and keeps as words.
    pub(super) word_locals: HashSet<LocalId>,
    /// The parts whose values each load remembers.
    pub(super) memos: Vec<Memo<'m>>,
    /// Whether the formula in hand is evaluated many times for a load that stays as it is.
    is_repeated: bool,
    /// The map of each table, by its address.
    pub(super) tables: HashMap<*const Index, Option<RowMap>>,
    spare_atoms: usize,
}

/// The code of a node, with what its parent must know.
#[derive(Clone)]
pub(super) struct Node {
    pub code: Code,
    pub traits: Traits,
}

/// What a node or any of its parts does.
#[derive(Clone, Copy, Default)]
pub(super) struct Traits {
    /// It leaves notes of what it reads in the interpreter.
    pub notes_reads: bool,
    /// It hands a part to the interpreter.
    pub interprets: bool,
    /// A bit for each memo that it reads.
    pub memos: u8,
}

impl<'m> Compiler<'m> {
    pub fn new(model: &'m Model) -> Compiler<'m> {
        Compiler {
            model,
            interner: Interner::new(model),
            roots: HashMap::default(),
            recent: Vec::new(),
            nodes: HashMap::default(),
            word_locals: HashSet::default(),
            memos: Vec::new(),
            is_repeated: false,
            tables: HashMap::default(),
            spare_atoms: 0,
        }
    }

    /// Compiles a formula, and gives its code unless only the interpreter knows it.
    pub fn add(&mut self, formula: &'m Arc<Expr>) -> Option<Code> {
        if let Some(code) = self.roots.get(&address(formula)) {
            return Some(code.clone());
        }
        // A loop gives each of its elements a copy of a formula. One code for all stays in the cache.
        let mut recent = self.recent.iter().rev().take(MAX_COMPARED);
        if let Some((_, code)) = recent.find(|(other, _)| other.is_same(formula)) {
            self.roots.insert(address(formula), code.clone());
            return Some(code.clone());
        }
        let node = self.node(formula)?;
        let notes_reads = node.traits.notes_reads;
        let mut code = self.with_memos_filled(node);
        if notes_reads {
            let inner = code;
            code = Code::call(move |frame| {
                frame.host.interpreter().borrow_mut().forget_reads();
                inner.run(frame)
            });
        }
        self.roots.insert(address(formula), code.clone());
        self.recent.push((formula, code.clone()));
        Some(code)
    }

    /// The same for a formula that is evaluated again and again for each load, such as a `pick`.
    /// Loads remember the parts of it that their attributes decide.
    pub fn add_repeated(&mut self, formula: &'m Arc<Expr>) {
        self.is_repeated = !formula.depends_on_load_alone();
        self.add(formula);
        self.is_repeated = false;
    }

    /// The word of a constant.
    pub fn intern(&mut self, constant: &Value) -> Word {
        self.interner.intern(constant)
    }

    /// Gives words to the texts among values that attributes will hold, up to a limit, so that code
    /// can compare those too.
    pub fn expect_values(&mut self, values: &[Value]) {
        for value in values {
            if self.spare_atoms >= MAX_SPARE_ATOMS {
                return;
            }
            if matches!(value, Value::Text(_) | Value::Element(_)) {
                let before = self.interner.atom_count();
                self.interner.intern(value);
                self.spare_atoms += self.interner.atom_count() - before;
            }
        }
    }

    pub fn finish(self) -> Programs {
        Programs {
            symbols: self.interner.finish(),
            memo_count: self.memos.len(),
            by_address: self.roots,
            gives_up: Code::default(),
        }
    }

    /// The code of a node, if there is any for its kind.
    fn node(&mut self, expr: &'m Arc<Expr>) -> Option<Node> {
        if let Some(node) = self.nodes.get(&address(expr)) {
            return node.clone();
        }
        let is_worth_a_memo = match **expr {
            Expr::Constant(_) | Expr::OfLoad { .. } => false,
            Expr::Lookup { .. } => true,
            _ => self.is_repeated,
        };
        let is_memo = is_worth_a_memo && can_be_remembered(expr);
        let is_repeated = self.is_repeated;
        self.is_repeated &= !is_memo;
        let mut traits = Traits::default();
        let code = self.code(expr, &mut traits);
        self.is_repeated = is_repeated;
        let mut node = code.map(|code| Node { code, traits });
        if is_memo {
            node = node.map(|node| self.remembered(expr, node));
        }
        if Arc::strong_count(expr) > 1 {
            self.nodes.insert(address(expr), node.clone());
        }
        node
    }

    /// The code of a part that may give a list or a record. There is none for one that code would
    /// have to convert from a value, since only constant lists and records have words.
    pub(super) fn compound(&mut self, expr: &'m Arc<Expr>, traits: &mut Traits) -> Option<Code> {
        let is_converted = match &**expr {
            Expr::Var(_) => true,
            Expr::Local(local) => !self.word_locals.contains(local),
            _ => false,
        };
        let node = self.node(expr).filter(|_| !is_converted)?;
        traits.join(node.traits);
        Some(node.code)
    }

    /// The code of a part, which asks the interpreter if it has to.
    pub(super) fn part(&mut self, expr: &'m Arc<Expr>, traits: &mut Traits) -> Code {
        let node = self.node(expr).unwrap_or_else(|| interpreted(expr));
        traits.join(node.traits);
        node.code
    }

    pub(super) fn parts(&mut self, exprs: &'m [Arc<Expr>], traits: &mut Traits) -> Vec<Code> {
        exprs.iter().map(|expr| self.part(expr, traits)).collect()
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn code(&mut self, expr: &'m Expr, traits: &mut Traits) -> Option<Code> {
        match expr {
            Expr::Constant(value) => {
                let word = self.intern(value);
                (word != Word::UNKNOWN).then(|| Code::leaf(Leaf::Constant(word)))
            }
            Expr::Local(local) => Some(self.local(*local)),
            Expr::Let { local, value, body } => self.binding(*local, value, body, traits),
            Expr::Operate {
                operator,
                left,
                right,
                ..
            } => {
                let left = self.part(left, traits);
                let right = self.part(right, traits);
                Some(arithmetic::operation(*operator, left, right))
            }
            Expr::Call {
                function,
                arguments,
                ..
            } => self.call(*function, arguments, traits),
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.part(condition, traits);
                let branches = [otherwise, then].map(|branch| self.part(branch, traits));
                Some(Code::try_call(move |frame| {
                    let holds = condition.run(frame).truth()?;
                    Some(branches[usize::from(holds)].run(frame))
                }))
            }
            Expr::Field { of, name } => self.field(of, name, traits),
            Expr::Lookup { .. } => self.lookup(expr, traits),
            Expr::Draw {
                distribution,
                parameters,
                ..
            } => self.draw(*distribution, parameters, traits),
            Expr::Now => Some(Code::leaf(Leaf::Now(Now))),
            Expr::Previous => Some(Code::leaf(Leaf::Previous)),
            Expr::Server => Some(Code::try_call(|frame| {
                Some(Word::of_sure_number(frame.host.server()?.into()))
            })),
            Expr::OfLoad { load, property, .. } => self.of_load(load, *property),
            Expr::Var(VarRef::One(var)) => Some(self.var(*var, traits)),
            Expr::Live { element, state } => Some(self.live(element, *state, traits)),
            Expr::Var(VarRef::Chosen { .. })
            | Expr::List(_)
            | Expr::Record { .. }
            | Expr::Each { .. }
            | Expr::TripTime { .. }
            | Expr::OfKey { .. }
            | Expr::Elapsed { .. }
            | Expr::Steps(_)
            | Expr::Load
            | Expr::Placed(_)
            | Expr::Reading(_)
            | Expr::Own(_)
            | Expr::Probe(_)
            | Expr::Results(_)
            | Expr::Report { .. } => None,
        }
    }

    fn call(
        &mut self,
        function: Function,
        arguments: &'m [Arc<Expr>],
        traits: &mut Traits,
    ) -> Option<Code> {
        match (function, arguments) {
            (Function::Math(math), _) if arithmetic::takes_numbers(math) => {
                arithmetic::math(math, self.parts(arguments, traits))
            }
            (Function::Not, [condition]) => {
                let condition = self.part(condition, traits);
                Some(Code::try_call(move |frame| {
                    Some(Word::of_bool(!condition.run(frame).truth()?))
                }))
            }
            (Function::Has, [value]) => {
                let value = self.part(value, traits);
                Some(Code::try_call(move |frame| match value.run(frame) {
                    Word::BLANK => Some(Word::FALSE),
                    word => word.is_known().then_some(Word::TRUE),
                }))
            }
            (Function::List(ListFunction::Index), [list, index]) => {
                self.member(list, index, traits)
            }
            (Function::List(ListFunction::Len), [list]) => {
                let list = self.compound(list, traits)?;
                Some(Code::try_call(move |frame| {
                    let members = frame.symbols.members(list.run(frame))?;
                    Some(Word::of_number(members.len() as f64))
                }))
            }
            _ => None,
        }
    }

    fn binding(
        &mut self,
        local: LocalId,
        value: &'m Arc<Expr>,
        body: &'m Arc<Expr>,
        traits: &mut Traits,
    ) -> Option<Code> {
        let value = self.compound(value, traits)?;
        self.word_locals.insert(local);
        let body = self.node(body)?;
        traits.join(body.traits);
        Some(Code::call(move |frame| {
            let word = value.run(frame);
            if !word.is_known() {
                return Word::UNKNOWN;
            }
            let mut interpreter = frame.host.interpreter().borrow_mut();
            interpreter.word_locals[local.index()] = word;
            if body.traits.interprets {
                interpreter.bind(local, frame.symbols.value(word).into_owned());
            }
            drop(interpreter);
            body.code.run(frame)
        }))
    }
}

impl Traits {
    fn join(&mut self, part: Traits) {
        self.notes_reads |= part.notes_reads;
        self.interprets |= part.interprets;
        self.memos |= part.memos;
    }
}

/// The code that has the interpreter evaluate a part.
fn interpreted(expr: &Arc<Expr>) -> Node {
    let expr = expr.clone();
    let reads_previous = expr.any(&|node| matches!(node, Expr::Previous));
    let code = Code::try_call(move |frame| {
        // A key that has no word would pass for a missing one.
        if reads_previous && !frame.previous.is_known() {
            return None;
        }
        let previous = frame.symbols.value(frame.previous);
        let bindings = crate::Bindings {
            load: frame.load,
            previous: Some(&previous),
        };
        // An error is reported when the whole formula is evaluated again, with its span.
        let value = frame.host.interpreter().borrow_mut().eval_part(
            &expr,
            Span::default(),
            frame.host,
            bindings,
            frame.stream,
        );
        Some(frame.symbols.word(&value.ok()?))
    });
    let traits = Traits {
        notes_reads: true,
        interprets: true,
        memos: 0,
    };
    Node { code, traits }
}
