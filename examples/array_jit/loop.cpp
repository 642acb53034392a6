// Loops to native code. The IR is written in vectors already, so no optimisation pass runs.

#include "loop.h"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Support/TargetSelect.h>

namespace arrays {
namespace {

using guardjit::orc::InlineCheck;
using guardjit::orc::InlineEmitter;
using llvm::Value;
using Op = Step::Op;

// Before main: registering a target is not thread-safe, and guardjit compiles on another thread.
[[maybe_unused]] const bool kHasTarget =
    !llvm::InitializeNativeTarget() && !llvm::InitializeNativeTargetAsmPrinter();

void check(llvm::Error error) {
  if (error)
    throw std::runtime_error("LLVM: " + toString(std::move(error)));
}

template <class T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

class Emitter : llvm::IRBuilder<> {
public:
  Emitter(llvm::Module& module, const std::vector<Step>& steps, const InlineCheck& guards)
      : IRBuilder(module.getContext()), steps_(steps), guards_(guards, *this) {
    auto* type =
        llvm::FunctionType::get(getInt32Ty(), {getInt64Ty(), getInt64Ty(), getPtrTy()}, false);
    function_ = llvm::Function::Create(type, llvm::Function::ExternalLinkage, "loop", module);
    function_->setDoesNotThrow();
  }

  void emit() {
    SetInsertPoint(block());
    for (std::size_t i = 0; i < steps_.size(); ++i)
      places_.push_back(prepare(i));
    guard(Outcome::OtherShapes);
    Value* columns = function_->getArg(1);
    Value* whole = CreateAnd(columns, -kLanes);
    Value* in_tail = CreateICmpULT(CreateStepVector(lanes_of(getInt64Ty())),
                                   CreateVectorSplat(kLanes, CreateSub(columns, whole)));
    guard(Outcome::ScatteredRows);
    count(function_->getArg(0), 1, [&](Value* row) {
      count(whole, kLanes, [&](Value* column) {
        body(row, column, llvm::Constant::getAllOnesValue(in_tail->getType()));
      });
      body(row, whole, in_tail);
    });
    for (std::size_t i = 0; i < steps_.size(); ++i)
      finish(steps_[i].op, places_[i]);
    CreateRet(getInt32(int(Outcome::Done)));
  }

private:
  struct Place {
    Value* data;
    Value* row_stride;
    /// A splat's value, or the address of a reduction's result so far.
    Value* state = nullptr;
  };

  static constexpr int kLanes = 8;
  static constexpr llvm::Align kAlign = llvm::Align::Of<double>();

  static llvm::Type* lanes_of(llvm::Type* type) { return llvm::FixedVectorType::get(type, kLanes); }
  llvm::BasicBlock* block() { return llvm::BasicBlock::Create(Context, "", function_); }

  /// Goes on if the guards of this side exit hold, and otherwise returns it.
  void guard(Outcome side_exit) {
    llvm::BasicBlock* leave = block();
    llvm::ReturnInst::Create(Context, getInt32(int(side_exit)), leave);
    guards_.emit(std::size_t(side_exit), roots_, leave).value();
  }

  Value* variable(Value* initial) {
    Value* address = CreateAlloca(initial->getType());
    CreateStore(initial, address);
    return address;
  }

  Place prepare(std::size_t step) {
    auto* type = llvm::StructType::get(getPtrTy(), getInt64Ty(), getPtrTy());
    Value* slot = CreateLoad(type, CreateConstGEP1_64(type, function_->getArg(2), step));
    Place place = {CreateExtractValue(slot, 0), CreateExtractValue(slot, 1)};
    if (steps_[step].op == Op::Load)
      roots_.push_back(CreateExtractValue(slot, 2));
    else if (steps_[step].op == Op::Splat)
      place.state = CreateVectorSplat(kLanes, CreateLoad(real_, place.data));
    else if (steps_[step].op == Op::Sum)
      place.state = variable(llvm::ConstantFP::getNegativeZero(real_));
    else if (steps_[step].op == Op::Max)
      place.state = variable(llvm::ConstantFP::getInfinity(reals_, /*Negative=*/true));
    return place;
  }

  void finish(Op op, const Place& place) {
    if (op == Op::Sum)
      CreateStore(CreateLoad(real_, place.state), place.data);
    else if (op == Op::Max)
      CreateStore(CreateFPMaximumReduce(CreateLoad(reals_, place.state)), place.data);
  }

  /// for (i = 0; i != end; i += stride) each(i)
  void count(Value* end, int stride, llvm::function_ref<void(Value*)> each) {
    llvm::BasicBlock* before = GetInsertBlock();
    llvm::BasicBlock *head = block(), *inside = block(), *after = block();
    CreateBr(head);
    SetInsertPoint(head);
    llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
    index->addIncoming(getInt64(0), before);
    CreateCondBr(CreateICmpNE(index, end), inside, after);
    SetInsertPoint(inside);
    each(index);
    Value* next = CreateAdd(index, getInt64(stride));
    index->addIncoming(next, GetInsertBlock());
    CreateBr(head);
    SetInsertPoint(after);
  }

  /// Every step, on those of kLanes elements that `mask` picks.
  void body(Value* row, Value* column, Value* mask) {
    std::vector<Value*> values(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      const Place& place = places_[i];
      Value* start = CreateGEP(real_, place.data, CreateMul(row, place.row_stride));
      values[i] = step(steps_[i].op, values[steps_[i].a], values[steps_[i].b], mask,
                       CreateGEP(real_, start, column), place.state);
    }
  }

  Value* step(Op op, Value* a, Value* b, Value* mask, Value* element, Value* state) {
    switch (op) {
    case Op::Load:
      return CreateMaskedLoad(reals_, element, kAlign, mask);
    case Op::Splat:
      return state;
    case Op::Add:
      return CreateFAdd(a, b);
    case Op::Sub:
      return CreateFSub(a, b);
    case Op::Mul:
      return CreateFMul(a, b);
    case Op::Div:
      return CreateFDiv(a, b);
    case Op::Abs:
      return CreateUnaryIntrinsic(llvm::Intrinsic::fabs, a);
    case Op::Store:
      return CreateMaskedStore(a, element, kAlign, mask);
    case Op::Sum: {
      Value* terms = CreateSelect(mask, a, llvm::ConstantFP::getNegativeZero(reals_));
      return CreateStore(CreateFAddReduce(CreateLoad(real_, state), terms), state);
    }
    case Op::Max: {
      Value* most = CreateLoad(reals_, state);
      Value* wins = CreateOr(CreateFCmpOGT(a, most), CreateFCmpUNO(a, a));
      return CreateStore(CreateSelect(CreateAnd(mask, wins), a, most), state);
    }
    }
    llvm_unreachable("not an Op");
  }

  const std::vector<Step>& steps_;
  InlineEmitter guards_;
  std::vector<Value*> roots_;
  std::vector<Place> places_;
  llvm::Function* function_;
  llvm::Type* real_ = getDoubleTy();
  llvm::Type* reals_ = lanes_of(real_);
};

} // namespace

Loop::Loop(const std::vector<Step>& steps, InlineCheck guards) : check_(std::move(guards)) {
  auto context = std::make_unique<llvm::LLVMContext>();
  auto module = std::make_unique<llvm::Module>("arrays", *context);
  Emitter(*module, steps, check_).emit();

  std::shared_ptr session = checked(llvm::orc::LLJITBuilder().create());
  check(session->addIRModule({std::move(module), std::move(context)}));
  entry_ = checked(session->lookup("loop")).toPtr<decltype(entry_)>();
  code_ = std::move(session);
}

} // namespace arrays
