#define __GNUC_VA_LIST
