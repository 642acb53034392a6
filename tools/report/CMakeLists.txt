guardjit_reader(logs
  collector.cpp
  compare.cpp
  condition.cpp
  evidence.cpp
  facts.cpp
  graph_digest.cpp
  guard_tree.cpp
  history.cpp
  json.cpp
  lines.cpp
  log_line.cpp
  log_reader.cpp
  process_log.cpp
  ranks.cpp
  reasons.cpp)
target_link_libraries(guardjit_logs PUBLIC guardjit::report
  PRIVATE guardjit_torch_hints nlohmann_json::nlohmann_json)
