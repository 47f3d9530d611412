// A GraphDef or a SavedModel's graph, binary or text, through the compiler to a run. It is saved
// beside the variables and assets of the test model whose graph it is most like.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <ranges>

#include "fuzz/support/harness.h"
#include "fuzz/support/mutate_message.h"

namespace tenon::fuzz {
namespace {

namespace fs = std::filesystem;

class ModelCopies {
 public:
  ModelCopies() : root_(fs::temp_directory_path() / Cat("tenon-graph-fuzzer-", getpid())) {
    fs::copy(TENON_TEST_MODELS, root_, fs::copy_options::recursive);
    for (const fs::path& file : fs::recursive_directory_iterator(root_)) {
      if (file.stem() != "saved_model") continue;
      std::ifstream graph(file, std::ios::binary);
      models_.push_back({file, {std::istreambuf_iterator<char>(graph), {}}});
    }
    std::ranges::sort(models_, {}, &Copy::file);
  }
  ~ModelCopies() {
    std::error_code ignored;
    fs::remove_all(root_, ignored);
  }

  fs::path Save(std::string_view graph) const {
    const auto common_ends = [graph](const Copy& copy) {
      const auto backwards = std::views::reverse(graph);
      return (std::ranges::mismatch(graph, copy.graph).in1 - graph.begin()) +
             (std::ranges::mismatch(backwards, std::views::reverse(copy.graph)).in1 -
              backwards.begin());
    };
    const fs::path& file = std::ranges::max_element(models_, {}, common_ends)->file;
    std::ofstream(file, std::ios::binary) << graph;
    return file;
  }

 private:
  struct Copy {
    fs::path file;
    std::string graph;
  };

  const fs::path root_;
  std::vector<Copy> models_;
};

}  // namespace
}  // namespace tenon::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tenon::fuzz::ModelCopies kCopies;
  tenon::fuzz::CompileAndRun(
      tenon::ModelSource::File(kCopies.Save(tenon::fuzz::TextOf(data, size))));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  return tenon::fuzz::MutateMessage(data, size, max_size, seed);
}
