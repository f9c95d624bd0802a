#include <stdint.h>

typedef struct { double x, y; } Point;
typedef struct { Point low, high; } Box;
typedef struct { float width; uint32_t colour; } Pen;

Point box_centre(Box box);
Box box_around(Point centre, double radius);
void draw_line(Point from, Point to, Pen pen);
int pen_count(void);
