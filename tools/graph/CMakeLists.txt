guardjit_reader(listings listings.cpp)
target_link_libraries(guardjit_listings PUBLIC guardjit::graph PRIVATE guardjit_logs)
