mr_add_plugin(distcp SOURCES distcp_plan.c distcp_task.c tree.c work.c)
mr_add_plugin(har-job SOURCES har.c tree.c work.c LIBRARIES mr_common)
