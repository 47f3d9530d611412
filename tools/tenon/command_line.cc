// CLI11 is slow to compile, so no other file includes it.
#include "tools/tenon/command_line.h"

#include <cstdlib>
#include <iostream>
#include <limits>
#include <string>

#include "CLI/CLI.hpp"
#include "runtime/program_file.h"

namespace tenon {
namespace {

constexpr char kExamples[] = R"(Examples:
  tenon compile model.mlir -o model.tnb
  tenon run model.tnb --input 'x=[[1, 2, 3, 4]]'
  tenon run model.tnb --inputs request.npz --output answer.npz
  tenon bench model.tnb
  tenon inspect model.tnb

`tenon COMMAND --help` lists a command's options.
The exit status is 0, 1 for a failure, or 2 for bad usage.)";

constexpr char kCompileExamples[] = R"(Examples:
  tenon compile model.mlir -o model.tnb
  tenon compile model.mlir --function predict -o predict.tnb
  tenon compile model.mlir --emit=tf_mlrt)";

constexpr char kRunExamples[] = R"(Examples:
  tenon run model.tnb --inputs request.json
  tenon run model.tnb --inputs request.npz --output answer.npz
  tenon run model.mlir --input 'words=["a", "b"]' --input image=@image.npy)";

constexpr char kBenchExamples[] = R"(Without inputs, it makes some up.

Examples:
  tenon bench model.tnb
  tenon bench model.tnb --inputs a.npz --inputs b.npz --threads 1 --seconds 10 --json)";

constexpr char kInspectExamples[] = R"(Examples:
  tenon inspect model.tnb
  tenon inspect model.mlir -O0)";

// A validator that accepts what `accepts` does, and otherwise says that it `expects` something.
CLI::Validator Expect(const std::string& expects, bool (*accepts)(const std::string&)) {
  return {[=](const std::string& text) {
            return accepts(text) ? "" : "expected " + expects + ", but got '" + text + "'";
          },
          ""};
}

CLI::Validator Seconds() {
  return Expect("a number of seconds above 0", [](const std::string& text) {
    const double seconds = std::strtod(text.c_str(), nullptr);
    return seconds > 0 && seconds < std::numeric_limits<double>::infinity();
  });
}

CLI::Validator Count() {
  return Expect("a whole number", [](const std::string& text) {
    // CLI11 would read a leading zero as octal.
    return text == "0" || (!text.empty() && text.front() >= '1' && text.front() <= '9');
  });
}

CLI::Validator FileName() {
  return Expect("a file name", [](const std::string& text) { return !text.empty(); });
}

void AddModelFlags(CLI::App& app, ModelFlags& flags) {
  app.add_option("MODEL", flags.path, "A .tnb, or MLIR to compile")->required()->type_name("");
  app.add_option("--function", flags.compile.function, "The function to compile or run")
      ->type_name("NAME");
  app.add_option_function<int>(
         "--section", [&flags](int section) { flags.compile.section = section; },
         "Take part N, from 0, of MLIR divided by // -----")
      ->check(Count())
      ->type_name("N");
  app.add_option_function<int>(
         "-O", [&flags](int level) { flags.compile.optimize = level > 0; },
         "-O0 compiles without optimizing")
      ->check(Count())
      ->type_name("LEVEL");
}

CLI::Option* AddInputFlags(CLI::App& app, InputFlags& flags, const std::string& files_help) {
  app.add_option("--input", flags.assignments, "One input; VALUE is JSON or @FILE.npy")
      ->check(Expect("NAME=VALUE",
                     [](const std::string& text) { return text.find('=') != std::string::npos; }))
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  return app.add_option("--inputs", flags.files, files_help)
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void AddRuntimeFlags(CLI::App& app, RuntimeFlags& flags) {
  app.add_option("--threads", flags.load.threads, "The most threads on a request (default: all)")
      ->check(Count())
      ->type_name("N");
  app.add_option_function<double>(
         "--timeout", [&flags](double seconds) { flags.timeout = absl::Seconds(seconds); },
         "Fail a request that takes longer")
      ->check(Seconds())
      ->type_name("SECONDS");
  app.add_option("--memory-limit", flags.load.memory_limit,
                 "The most memory for weights and tensors, such as 512MiB")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""))
      ->transform(Count())  // The last transform runs first.
      ->type_name("SIZE");
}

void AddFlags(CLI::App& app, CompileCommand& command) {
  AddModelFlags(app, command.model);
  app.add_option("-o,--output", command.output, "The file to write")
      ->check(FileName())
      ->type_name("FILE");
  app.add_option_function<std::string>(
         "--emit",
         [&command](const std::string& stage) {
           command.emit = stage == "tf" ? MlirStage::kTf : MlirStage::kTfMlrt;
         },
         "Give MLIR in place of a .tnb; without -o, print it")
      ->check(Expect("tf or tf_mlrt",
                     [](const std::string& text) { return text == "tf" || text == "tf_mlrt"; }))
      ->type_name("tf|tf_mlrt");
  app.parse_complete_callback([&command] {
    if (command.output.empty() && !command.emit) throw CLI::RequiredError("-o or --emit");
  });
}

void AddFlags(CLI::App& app, RunCommand& command) {
  AddModelFlags(app, command.model);
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; - is standard input")
      ->expected(1)
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  app.add_option("-o,--output", command.output, "Save the outputs, in place of printing them")
      ->check(FileName())
      ->check(Expect("a .npz (JSON goes to standard output)",
                     [](const std::string& text) {
                       return !text.ends_with(".json") && !text.ends_with(".npy");
                     }))
      ->type_name("FILE.npz");
  AddRuntimeFlags(app, command.runtime);
}

void AddFlags(CLI::App& app, BenchCommand& command) {
  AddModelFlags(app, command.model);
  AddInputFlags(app, command.inputs, "A .npz, .npy or JSON request; several are taken in turn");
  AddRuntimeFlags(app, command.runtime);
  app.add_option("--seconds", command.seconds, "How long to measure, after the warm-up")
      ->check(Seconds())
      ->type_name("S")
      ->capture_default_str();
  app.add_flag("--json", command.json, "Print one JSON object");
}

void AddFlags(CLI::App& app, InspectCommand& command) { AddModelFlags(app, command.model); }

}  // namespace

std::variant<Command, ExitStatus> ParseCommandLine(int argc, const char* const* argv) {
  CLI::App app("Runs TensorFlow models without TensorFlow.", "tenon");
  app.set_version_flag("--version",
                       Cat("tenon " TENON_VERSION " (.tnb format ", kFormatVersion, ")"));
  app.require_subcommand(0, 1);
  app.footer(kExamples);

  std::variant<Command, ExitStatus> result = ExitStatus::kBadUsage;
  const auto add = [&](auto& command, const char* name, const char* purpose, const char* examples) {
    CLI::App& subcommand = *app.add_subcommand(name, purpose)->footer(examples);
    AddFlags(subcommand, command);
    subcommand.final_callback([&] { result = command; });
  };
  CompileCommand compile;
  RunCommand run;
  BenchCommand bench;
  InspectCommand inspect;
  add(compile, "compile", "Compile a model to a .tnb", kCompileExamples);
  add(run, "run", "Run a model once", kRunExamples);
  add(bench, "bench", "Measure a model's latency and throughput", kBenchExamples);
  add(inspect, "inspect", "Show a model's signatures, ops, weights and code", kInspectExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::kSuccess : ExitStatus::kBadUsage;
  }
  if (app.get_subcommands().empty()) std::cerr << app.help();
  return result;
}

}  // namespace tenon
