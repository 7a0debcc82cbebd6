qg_part(base PACKAGES glib-2.0 jansson yaml-0.1)
target_link_libraries(qg_base PUBLIC Threads::Threads m)
