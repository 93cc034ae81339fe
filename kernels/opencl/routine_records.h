// A routine's steps, as the host lays them out. It is read as C++ too.

/// An address has its space in the top two bits, and counts single numbers in the rest.
#define SPACE_SHIFT 30
#define NO_ADDRESS 0xFFFFFFFFu
enum RoutineSpace { IN_CONSTANTS, IN_ARGUMENTS, IN_SCRATCH, IN_RESULTS };

/// The lines of a row. So many work items run a step, or a slice of one.
#define LINES 32

enum LinearKind { PRODUCT, DOTS, ALONG_TILE, ACROSS_TILE };

struct OperandRecord {
    uint address;
    uint stride;
};

struct FormulaRecord {
    uint formula;
    uint rows;
    uint first_operand;
    /// In the arguments.
    uint uniforms;
    uint heights;
    uint knots;
    /// In the scratch, the place of its first total, and the distance to the next.
    uint parts;
    uint part_stride;
    uint by_line;
};

struct TermRecord {
    struct OperandRecord rows;
    struct OperandRecord matrix;
    uint first_column;
    uint end_column;
    uint column_stride;
    uint banded;
};

struct LinearRecord {
    uint kind;
    uint rows;
    uint first_term;
    uint end_term;
    uint number;
    struct OperandRecord out;
};

/// The parts of one total, in the scratch.
struct TotalRecord {
    uint first;
    uint count;
};
