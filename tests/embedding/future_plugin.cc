// A plugin that calls a function which this version lacks.
namespace tenon {
void NotYetWritten();
}  // namespace tenon

extern "C" void TenonPluginAddOps() { tenon::NotYetWritten(); }
