// Every value is an i64, as in the interpreter; instruction selection folds the casts away. The
// check IR is already optimised, so this aims at code that needs no LLVM pass before the backend.

#include "codegen.h"

#include "pieces.h"
#include "word_builder.h"

#include <guardjit/ir/builder.h>
#include <guardjit/ir/passes.h>
#include <guardjit/ir/verifier.h>

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

#include <map>
#include <optional>
#include <utility>

namespace guardjit::orc {
namespace {

using ir::Instruction;
using ir::Op;
using ir::Operand;
using llvm::BasicBlock;
using llvm::Value;

/// Returns a host function's shortcut as a program. Its roots are the arguments, and its last
/// instruction stores the result. With `is_required`, it also exits if that is zero.
ir::Program shortcut_of(const ir::HostFunction& function, bool is_required) {
  ir::Builder out;
  const std::array roots = {out.root(0), out.root(1), out.root(2)};
  const Operand result = function.shortcut(out, roots[0], roots[1], roots[2]);
  out.store(roots[0], 0, is_required ? out.require(result) : result);
  ir::Program program = std::move(out).finish();
  assert(verify(program));
  ir::optimize(program);
  return program;
}

/// A frame may be larger than the guard page below the stack.
void probe_stack(llvm::Function& function) {
  if (!function.hasFnAttribute("probe-stack"))
    function.addFnAttr("probe-stack", "inline-asm");
}

using Arguments = std::array<Value*, 3>;

/// Whose module the code goes into.
struct Destination {
  /// An embedder's linker knows none of our symbols, and its backend has options of its own.
  bool is_embedders = false;
  /// As generate() takes them.
  std::vector<ir::Word>* addresses = nullptr;
};

class Generator {
public:
  Generator(const ir::Code& code, llvm::Module& module, Destination destination)
      : code_(code), module_(module), destination_(destination), context_(module.getContext()),
        b_(context_), word_(b_.getInt64Ty()), values_(code.instructions.size()),
        last_use_(code.instructions.size()) {
    for (std::size_t i = 0; i < code.instructions.size(); ++i)
      for (const Operand operand : code.instructions[i].operands)
        if (operand.is_value())
          last_use_[operand.index()] = i;
  }

  std::size_t generate() {
    const std::vector<ir::Repeat> repeats = ir::find_repeats(code_);
    const std::vector<std::size_t> ends = cut_into_pieces(code_, repeats);
    llvm::Function* entry = declare(kEntrySymbol, 2);
    b_.SetInsertPoint(between_pieces_ = &entry->getEntryBlock());
    frame_ = allocation_ = b_.CreateAlloca(word_, nullptr, "frame");

    auto repeat = repeats.begin();
    for (const std::size_t end : ends) {
      if (ends.size() == 1)
        function_ = entry;
      else
        begin_piece(entry);
      piece_end_ = end;
      const bool has_loop = repeat != repeats.end() && repeat->start < end;
      if (ends.size() > 1 && !has_loop && is_mostly_calls(code_, at_, end))
        for (const auto attribute : {llvm::Attribute::OptimizeNone, llvm::Attribute::NoInline})
          function_->addFnAttr(attribute);
      for (; repeat != repeats.end() && repeat->start < end; ++repeat)
        emit_loop(*repeat);
      emit_until(end);
      b_.CreateRet(b_.getInt32(ir::Verdict::kPass));
    }
    if (ends.size() > 1) {
      b_.SetInsertPoint(between_pieces_);
      b_.CreateRet(b_.getInt32(ir::Verdict::kPass));
    }
    if (allocation_->use_empty())
      allocation_->eraseFromParent();
    return frame_words_;
  }

  /// Emits the instructions up to `end` where `at` stands, and moves it past them.
  void emit_inline(llvm::IRBuilderBase& at, const Inlining& inlining, std::size_t end,
                   std::span<const ir::Repeat> repeats = {}) {
    inlining_ = inlining;
    function_ = at.GetInsertBlock()->getParent();
    piece_end_ = values_.size();
    b_.SetInsertPoint(at.GetInsertBlock());
    b_.SetCurrentDebugLocation(at.getCurrentDebugLocation());
    for (const ir::Repeat& repeat : repeats)
      emit_loop(repeat);
    emit_until(end);
    at.SetInsertPoint(b_.GetInsertBlock());
  }

  std::size_t position() const { return at_; }

private:
  /// A result is either in a register of the function that made it, or in a slot of the stack
  /// frame.
  struct Place {
    Value* value = nullptr;
    llvm::Function* function = nullptr;
    std::size_t slot = 0;
  };

  /// Declares a function whose parameters are the pool, the roots and, for a piece, the frame.
  llvm::Function* declare(const char* name, unsigned parameters) {
    const std::vector<llvm::Type*> types(parameters, b_.getPtrTy());
    auto* function = llvm::Function::Create(llvm::FunctionType::get(b_.getInt32Ty(), types, false),
                                            llvm::Function::ExternalLinkage, name, module_);
    function->setDoesNotThrow();
    probe_stack(*function);
    function->getArg(0)->setName("pool");
    function->getArg(1)->setName("roots");
    BasicBlock::Create(context_, "entry", function);
    return function;
  }

  /// Starts a new piece and goes on emitting into it. `entry` calls it and returns any failure.
  void begin_piece(llvm::Function* entry) {
    llvm::Function* piece = declare("piece", 3);
    piece->setLinkage(llvm::Function::InternalLinkage);
    function_ = entry;
    b_.SetInsertPoint(between_pieces_);
    Value* verdict = b_.CreateCall(piece, {entry->getArg(0), entry->getArg(1), allocation_});
    return_unless(b_.CreateICmpEQ(verdict, b_.getInt32(ir::Verdict::kPass)),
                  [&] { return verdict; });
    between_pieces_ = b_.GetInsertBlock();
    function_ = piece;
    frame_ = piece->getArg(2);
    b_.SetInsertPoint(&piece->getEntryBlock());
  }

  std::size_t reserve(std::size_t words) {
    if (!allocation_) {
      // Inlined code makes a frame only if it needs one.
      frame_ = allocation_ =
          new llvm::AllocaInst(word_, 0, "frame", function_->getEntryBlock().begin());
      probe_stack(*function_);
    }
    allocation_->setOperand(0, b_.getInt64(frame_words_ + words));
    return std::exchange(frame_words_, frame_words_ + words);
  }
  Value* frame_at(std::size_t slot) { return b_.CreateConstGEP1_64(word_, frame_, slot); }

  /// A number that may differ in each round of a loop. The fixed part folds into addresses.
  struct Column {
    std::int64_t fixed = 0;
    Value* moving = nullptr;
  };

  void emit_until(std::size_t end) {
    for (; at_ < end; ++at_) {
      Place& place = values_[at_] = {emit(code_.instructions[at_]), function_};
      if (!round_ && last_use_[at_] >= piece_end_)
        b_.CreateStore(place.value, frame_at(place.slot = reserve(1)));
    }
  }

  /// Emits what is left before the loop, too.
  void emit_loop(const ir::Repeat& repeat) {
    emit_until(repeat.start);
    loop_ = repeat;
    before_loop_ = b_.GetInsertBlock();
    head_ = block("loop");
    b_.CreateBr(head_);
    b_.SetInsertPoint(head_);
    round_ = counter(1);

    emit_until(repeat.start + repeat.period);
    for (std::size_t i = repeat.start; i < at_; ++i)
      save_if_used_later(i);

    for (const auto& [step, phi] : counters_)
      phi->addIncoming(b_.CreateAdd(phi, b_.getInt64(step)), b_.GetInsertBlock());
    BasicBlock* done = block("done");
    b_.CreateCondBr(b_.CreateICmpNE(round_->getIncomingValue(1), b_.getInt64(repeat.count)), head_,
                    done, llvm::MDBuilder(context_).createBranchWeights(repeat.count, 1));
    b_.SetInsertPoint(done);

    at_ = repeat.end();
    loop_ = {at_, 0, 1};
    round_ = nullptr;
    counters_.clear();
  }

  /// Returns a loop variable that starts at zero and grows by `step` in each round.
  llvm::PHINode* counter(std::int64_t step) {
    llvm::PHINode*& phi = counters_[step];
    if (!phi) {
      phi = llvm::PHINode::Create(word_, 2, "", head_->begin());
      phi->addIncoming(b_.getInt64(0), before_loop_);
    }
    return phi;
  }

  void save_if_used_later(std::size_t index) {
    std::optional<std::size_t> first_slot;
    for (std::size_t round = 0; round < loop_.count; ++round) {
      const std::size_t i = index + round * loop_.period;
      if (last_use_[i] < loop_.end())
        continue;
      if (!first_slot) {
        first_slot = reserve(loop_.count);
        b_.CreateStore(values_[index].value, b_.CreateGEP(word_, frame_at(*first_slot), round_));
      }
      values_[i] = {nullptr, nullptr, *first_slot + round};
    }
  }

  /// Computes a field of the current instruction for whichever round is running. Over the rounds,
  /// the field is a constant, an arithmetic progression, or else is read from a table.
  template <class Field>
  Column column(Field field, std::int64_t scale = 1) {
    const std::int64_t first = scale * field(code_.instructions[at_]);
    if (!round_)
      return {first};
    std::vector<ir::Word> words(loop_.count);
    for (std::size_t round = 0; round < loop_.count; ++round)
      words[round] = ir::Word(field(code_.instructions[at_ + round * loop_.period]));
    const ir::Word step = words[1] - words[0];
    const auto is_uneven = [=](ir::Word a, ir::Word b) { return b - a != step; };
    if (std::ranges::adjacent_find(words, is_uneven) == words.end())
      return {first, step ? counter(scale * std::int64_t(step)) : nullptr};

    const auto is_narrow = [](ir::Word word) { return llvm::isInt<32>(std::int64_t(word)); };
    const std::vector<std::uint32_t> halves(words.begin(), words.end());
    auto* data = std::ranges::all_of(words, is_narrow)
                     ? llvm::ConstantDataArray::get(context_, halves)
                     : llvm::ConstantDataArray::get(context_, words);
    auto* table = new llvm::GlobalVariable(module_, data->getType(), true,
                                           llvm::GlobalValue::PrivateLinkage, data, "table");
    llvm::Type* type = data->getType()->getArrayElementType();
    Value* item = b_.CreateLoad(type, b_.CreateGEP(type, table, round_));
    return {0, b_.CreateMul(b_.CreateSExt(item, word_), b_.getInt64(scale))};
  }

  Value* number(const Column& column) {
    Value* fixed = b_.getInt64(column.fixed);
    return column.moving ? b_.CreateAdd(column.moving, fixed) : fixed;
  }

  Value* address(Value* base, const Column& offset) {
    if (offset.moving)
      base = b_.CreatePtrAdd(base, offset.moving);
    return offset.fixed ? b_.CreatePtrAdd(base, b_.getInt64(offset.fixed)) : base;
  }

  /// `base` plus the current instruction's immediate, in units of `scale` bytes.
  Value* at_immediate(Value* base, std::int64_t scale) {
    return address(base, column([](const Instruction& i) { return i.immediate; }, scale));
  }

  Value* operand(std::size_t position) {
    const Operand operand = code_.instructions[at_].operands[position];
    const auto payload = [=](const Instruction& i) { return i.operands[position].payload(); };
    switch (operand.kind()) {
    case Operand::Kind::None:
      break;
    case Operand::Kind::Value: {
      const Place& place = values_[operand.index()];
      return place.function == function_ ? place.value : b_.CreateLoad(word_, frame_at(place.slot));
    }
    case Operand::Kind::Pool:
      if (inlining_ && !round_)
        return constant(inlining_->pool[operand.index()]);
      if (inlining_)
        return number(column(
            [&](const Instruction& i) { return std::int64_t(inlining_->pool[payload(i)]); }));
      return b_.CreateLoad(word_, address(function_->getArg(0), column(payload, sizeof(ir::Word))));
    case Operand::Kind::Literal:
      return number(column(payload));
    }
    return nullptr;
  }

  /// Either form is right for any word. An address that stays a number only keeps the code from
  /// serving another process.
  Value* constant(ir::Word word) {
    std::vector<ir::Word>* addresses = destination_.addresses;
    const bool may_be_address = word >> 32 != 0 && word >> 56 == 0;
    if (!addresses || !may_be_address)
      return b_.getInt64(word);
    // LLVM takes two symbols to differ, so equal words must share one.
    const std::size_t index = std::ranges::find(*addresses, word) - addresses->begin();
    if (index == addresses->size())
      addresses->push_back(word);
    auto* empty = llvm::ArrayType::get(b_.getInt8Ty(), 0);
    return b_.CreatePtrToInt(module_.getOrInsertGlobal(address_symbol(index), empty), word_);
  }

  /// Returns the result, if there is one.
  Value* emit(const Instruction& instruction) {
    Value* a = operand(0);
    Value* b = operand(1);
    Value* c = operand(2);
    // clang-format off
    switch (instruction.op) {
    case Op::Root:         return root(instruction.immediate);

    case Op::LoadRef:
    case Op::LoadI64:
    case Op::LoadF64:      return load(word_, a);
    case Op::LoadI32:      return b_.CreateSExt(load(b_.getInt32Ty(), a), word_);
    case Op::LoadU32:      return b_.word(load(b_.getInt32Ty(), a));
    case Op::LoadI16:      return b_.CreateSExt(load(b_.getInt16Ty(), a), word_);
    case Op::LoadU16:      return b_.word(load(b_.getInt16Ty(), a));
    case Op::LoadI8:       return b_.CreateSExt(load(b_.getInt8Ty(), a), word_);
    case Op::LoadU8:       return b_.word(load(b_.getInt8Ty(), a));
    case Op::LoadF32:      return b_.word(b_.CreateFPExt(load(b_.getFloatTy(), a), b_.getDoubleTy()));
    case Op::Distance:     return b_.CreateSub(b, a);
    case Op::ToAddress:    return a;

    case Op::Advance:
    case Op::Add:          return b_.CreateAdd(a, b);
    case Op::Sub:          return b_.CreateSub(a, b);
    case Op::Mul:          return b_.CreateMul(a, b);
    case Op::FloorDiv:     return b_.divide(a, b).quotient;
    case Op::Mod:          return b_.divide(a, b).remainder;
    case Op::AddOverflows: return b_.overflows(llvm::Intrinsic::sadd_with_overflow, a, b);
    case Op::SubOverflows: return b_.overflows(llvm::Intrinsic::ssub_with_overflow, a, b);
    case Op::MulOverflows: return b_.overflows(llvm::Intrinsic::smul_with_overflow, a, b);
    case Op::And:          return b_.CreateAnd(a, b);
    case Op::Or:           return b_.CreateOr(a, b);
    case Op::Xor:          return b_.CreateXor(a, b);
    case Op::Shl:          return b_.CreateShl(a, b_.CreateAnd(b, 63));
    case Op::Eq:           return b_.word(b_.compare(llvm::CmpInst::ICMP_EQ, a, b));
    case Op::Ne:           return b_.word(b_.compare(llvm::CmpInst::ICMP_NE, a, b));
    case Op::Lt:           return b_.word(b_.CreateICmpSLT(a, b));
    case Op::Le:           return b_.word(b_.CreateICmpSLE(a, b));
    case Op::Below:        return b_.word(b_.CreateICmpULT(a, b));
    case Op::Select:
    case Op::FSelect:      return b_.CreateSelect(b_.truth(a), b, c);

    case Op::ToFloat:      return b_.word(b_.CreateSIToFP(a, b_.getDoubleTy()));
    case Op::FAdd:         return b_.word(b_.CreateFAdd(b_.real(a), b_.real(b)));
    case Op::FSub:         return b_.word(b_.CreateFSub(b_.real(a), b_.real(b)));
    case Op::FMul:         return b_.word(rounded(b_.CreateFMul(b_.real(a), b_.real(b))));
    case Op::FDiv:         return b_.word(b_.CreateFDiv(b_.real(a), b_.real(b)));
    case Op::FEq:          return b_.word(b_.CreateFCmpOEQ(b_.real(a), b_.real(b)));
    case Op::FLt:          return b_.word(b_.CreateFCmpOLT(b_.real(a), b_.real(b)));
    case Op::FLe:          return b_.word(b_.CreateFCmpOLE(b_.real(a), b_.real(b)));

    case Op::List:         return b_.CreatePtrToInt(frame_at(reserve(instruction.immediate)), word_);
    case Op::Put:          b_.CreateStore(b, at_immediate(b_.pointer(a), 8)); break;
    case Op::Store:        b_.CreateStore(b, at_immediate(b_.pointer(a), 1)); break;
    case Op::Call:         return call(instruction.immediate, {a, b, c});

    case Op::Expect:       exit_unless(b_.CreateICmpEQ(a, b), at_); break;
    case Op::Require:      exit_unless(b_.truth(a), at_); break;
    }
    // clang-format on
    return nullptr;
  }

  BasicBlock* block(const char* name) {
    return BasicBlock::Create(context_, name, function_, b_.GetInsertBlock()->getNextNode());
  }

  /// A backend that fused the product into a sum would not round as the interpreter does.
  Value* rounded(Value* product) {
    return destination_.is_embedders ? b_.CreateArithmeticFence(product, product->getType())
                                     : product;
  }

  Value* root(std::size_t index) {
    return inlining_ ? b_.CreateBitOrPointerCast(inlining_->roots[index], word_)
                     : b_.CreateLoad(word_, at_immediate(function_->getArg(1), 8));
  }

  Value* load(llvm::Type* type, Value* base) {
    return b_.CreateAlignedLoad(type, at_immediate(b_.pointer(base), 1), llvm::Align(1));
  }

  Value* call(std::size_t index, Arguments arguments) {
    for (Value*& argument : arguments)
      argument = argument ? argument : llvm::PoisonValue::get(word_);
    if (!code_.functions[index]->shortcut)
      return call_host(index, arguments);
    // Inlining is slow to compile, which only the rounds of a loop and an embedder's trace repay.
    if (round_ || destination_.is_embedders)
      return inline_shortcut(index, arguments);
    return b_.CreateCall(stub_of(index), arguments);
  }

  llvm::CallInst* call_host(std::size_t index, const Arguments& arguments) {
    auto* type = llvm::FunctionType::get(word_, {word_, word_, word_}, false);
    if (destination_.is_embedders) {
      Value* entry = b_.pointer(b_.getInt64(ir::to_word(code_.functions[index]->entry)));
      llvm::CallInst* call = b_.CreateCall(type, entry, arguments);
      call->setDoesNotThrow();
      return call;
    }
    auto callee = module_.getOrInsertFunction(function_symbol(code_, index), type);
    auto* function = llvm::cast<llvm::Function>(callee.getCallee());
    function->setDoesNotThrow();
    // This makes it one indirect call, where it would be a call to a stub that jumps.
    function->addFnAttr(llvm::Attribute::NonLazyBind);
    return b_.CreateCall(callee, arguments);
  }

  /// Emits a shortcut whose exits go to a new block. Returns its result and that block.
  std::pair<Value*, BasicBlock*> emit_shortcut(std::size_t index, const Arguments& arguments,
                                               bool is_required) {
    ir::Program& program = shortcuts_[{index, is_required}];
    if (program.code.instructions.empty())
      program = shortcut_of(*code_.functions[index], is_required);
    Generator inner(program.code, module_, destination_);
    BasicBlock* otherwise = BasicBlock::Create(context_, "call", function_);
    inner.emit_inline(b_, {arguments, program.pool, otherwise}, inner.values_.size() - 1);
    return {inner.operand(1), otherwise};
  }

  Value* inline_shortcut(std::size_t index, const Arguments& arguments) {
    // Most shortcuts know that their result is not zero, so only the call needs that test.
    const bool is_required =
        at_ + 1 < loop_.start + loop_.period &&
        code_.instructions[at_ + 1] == Instruction{Op::Require, {Operand::value(at_)}};
    const auto [result, otherwise] = emit_shortcut(index, arguments, is_required);
    BasicBlock* done = block("done");
    llvm::PHINode* either = llvm::PHINode::Create(word_, 2, "", done);
    either->addIncoming(result, b_.CreateBr(done)->getParent());

    b_.SetInsertPoint(otherwise);
    // A constant that the shortcut has no use for is loaded only here.
    for (std::size_t i = 0; i < arguments.size(); ++i)
      if (!inlining_ && code_.instructions[at_].operands[i].kind() == Operand::Kind::Pool &&
          arguments[i]->use_empty())
        llvm::cast<llvm::Instruction>(arguments[i])->moveBefore(*otherwise, otherwise->end());
    Value* answer = call_host(index, arguments);
    if (is_required) {
      exit_unless(b_.CreateIsNotNull(answer), at_ + 1);
      settled_exit_ = at_ + 1;
    }
    either->addIncoming(answer, b_.CreateBr(done)->getParent());
    b_.SetInsertPoint(done);
    return either;
  }

  /// A function that tries the shortcut, and then calls the host.
  llvm::Function* stub_of(std::size_t index) {
    llvm::Function*& stub = stubs_[index];
    if (stub)
      return stub;
    stub = llvm::Function::Create(llvm::FunctionType::get(word_, {word_, word_, word_}, false),
                                  llvm::Function::InternalLinkage,
                                  "shortcut." + function_symbol(code_, index), module_);
    stub->setDoesNotThrow();
    const llvm::IRBuilderBase::InsertPointGuard back(b_);
    llvm::Function* caller = std::exchange(function_, stub);
    b_.SetInsertPoint(BasicBlock::Create(context_, "entry", stub));
    const Arguments arguments = {stub->getArg(0), stub->getArg(1), stub->getArg(2)};
    const auto [result, otherwise] = emit_shortcut(index, arguments, false);
    b_.CreateRet(result);
    b_.SetInsertPoint(otherwise);
    llvm::CallInst* general = call_host(index, arguments);
    general->setTailCall();
    b_.CreateRet(general);
    function_ = caller;
    return stub;
  }

  void leave_unless(Value* condition, BasicBlock* exit, llvm::MDNode* weights = nullptr) {
    BasicBlock* next = block("next");
    b_.CreateCondBr(condition, next, exit,
                    weights ? weights : llvm::MDBuilder(context_).createLikelyBranchWeights());
    b_.SetInsertPoint(next);
  }

  template <class Result>
  void return_unless(Value* condition, Result result) {
    // The exit goes last, so that a passing check falls through even if LLVM moves no block.
    BasicBlock* exit = BasicBlock::Create(context_, "exit", function_);
    leave_unless(condition, exit);
    const llvm::IRBuilderBase::InsertPointGuard back(b_);
    b_.SetInsertPoint(exit);
    b_.CreateRet(result());
  }

  void exit_unless(Value* condition, std::size_t exit) {
    if (exit == settled_exit_ || condition == b_.getTrue())
      return;
    if (inlining_)
      return leave_unless(condition, inlining_->otherwise, inlining_->weights);
    return_unless(condition, [&] {
      Value* position = b_.getInt64(exit);
      if (round_)
        position = b_.CreateAdd(b_.CreateMul(round_, b_.getInt64(loop_.period)), position);
      return b_.CreateTrunc(position, b_.getInt32Ty());
    });
  }

  const ir::Code& code_;
  llvm::Module& module_;
  Destination destination_;
  llvm::LLVMContext& context_;
  WordBuilder b_;
  llvm::Type* word_;
  llvm::Function* function_ = nullptr;
  /// The frame, and the current function's pointer to it.
  llvm::AllocaInst* allocation_ = nullptr;
  Value* frame_ = nullptr;
  BasicBlock* between_pieces_ = nullptr;
  std::size_t piece_end_ = 0;
  std::size_t frame_words_ = 0;

  std::vector<Place> values_;
  std::vector<std::size_t> last_use_;
  std::size_t at_ = 0;

  ir::Repeat loop_;
  BasicBlock* before_loop_ = nullptr;
  BasicBlock* head_ = nullptr;
  /// The number of the running round. It is null outside a loop.
  llvm::PHINode* round_ = nullptr;
  std::map<std::int64_t, llvm::PHINode*> counters_;

  /// By the index of their function.
  std::map<std::pair<std::size_t, bool>, ir::Program> shortcuts_;
  std::map<std::size_t, llvm::Function*> stubs_;
  /// An exit that was emitted with the call before it.
  std::optional<std::size_t> settled_exit_;
  /// Set if the code is a shortcut, or goes into an embedder's function.
  std::optional<Inlining> inlining_;
};

} // namespace

std::string function_symbol(const ir::Code& code, std::size_t index) {
  // The number keeps apart equal names, and names that LLVM knows from the C library.
  return std::string(code.functions[index]->name) + "." + std::to_string(index);
}

std::string address_symbol(std::size_t index) { return "address" + std::to_string(index); }

std::size_t generate(const ir::Code& code, llvm::Module& module, std::vector<ir::Word>* addresses) {
  return Generator(code, module, {.addresses = addresses}).generate();
}

Inliner make_inliner(const ir::Code& code, llvm::Module& module) {
  const auto generator =
      std::make_shared<Generator>(code, module, Destination{.is_embedders = true});
  return [&code, generator](llvm::IRBuilderBase& at, const Inlining& inlining, std::size_t end) {
    std::vector<ir::Repeat> repeats = ir::find_repeats(code, generator->position(), end);
    // The roots are separate values here, which the rounds of a loop cannot index.
    std::erase_if(repeats, [&](const ir::Repeat& repeat) {
      const auto round = std::span(code.instructions).subspan(repeat.start, repeat.period);
      return std::ranges::count(round, Op::Root, &Instruction::op) != 0;
    });
    generator->emit_inline(at, inlining, end, repeats);
  };
}

} // namespace guardjit::orc
