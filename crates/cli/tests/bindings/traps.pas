{ Free Pascal runs with floating-point traps on. They must not reach the compiler or a kernel, and
  must still be on afterwards. }
program traps;
{$mode objfpc}{$H+}
uses cl, Math, SysUtils;

const
  Source: PChar = 'kernel void divide(global float *p) {' +
    ' size_t i = get_global_id(0); p[i] = i == 3 ? 64.0f / 0 * 0 : 64.0f / p[i]; }';

var
  Platform: cl_platform_id;
  Device: cl_device_id;
  Context: cl_context;
  Queue: cl_command_queue;
  Built: cl_program;
  Kernel: cl_kernel;
  Buffer: cl_mem;
  Status: cl_int;
  Count: SizeUInt = 4;
  Values: array[0..3] of Single = (0, 2, 1e-38, 0);
  Zero: Single = 0;

procedure Check(Code: cl_int);
begin
  if Code <> CL_SUCCESS then raise Exception.CreateFmt('OpenCL error %d', [Code]);
end;

begin
  Check(clGetPlatformIDs(1, @Platform, nil));
  Check(clGetDeviceIDs(Platform, CL_DEVICE_TYPE_CPU, 1, @Device, nil));
  Context := clCreateContext(nil, 1, @Device, nil, nil, Status);
  Check(Status);
  Queue := clCreateCommandQueue(Context, Device, 0, Status);
  Check(Status);
  Built := clCreateProgramWithSource(Context, 1, @Source, nil, Status);
  Check(Status);
  Check(clBuildProgram(Built, 0, nil, nil, nil, nil));
  Kernel := clCreateKernel(Built, 'divide', Status);
  Check(Status);
  Buffer := clCreateBuffer(Context, CL_MEM_COPY_HOST_PTR, SizeOf(Values), @Values, Status);
  Check(Status);
  Check(clSetKernelArg(Kernel, 0, SizeOf(Buffer), @Buffer));
  Check(clEnqueueNDRangeKernel(Queue, Kernel, 1, nil, @Count, nil, 0, nil, nil));
  Check(clEnqueueReadBuffer(Queue, Buffer, CL_TRUE, 0, SizeOf(Values), @Values, 0, nil, nil));
  WriteLn(IsInfinite(Values[0]), ' ', Values[1]:0:0, ' ', IsInfinite(Values[2]), ' ', IsNan(Values[3]));
  try
    WriteLn(1 / Zero);
  except
    on EMathError do WriteLn('the host still traps');
  end;
end.
