// The delay makes Verilator ask for coroutines.
module delay(input clk, input [31:0] a, output reg [31:0] y);
  always @(posedge clk) y <= #2 a * 31 + y + 1;
endmodule
