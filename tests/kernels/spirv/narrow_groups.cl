// Collectives on narrow types and halves, in divergent loops and in groups of odd shapes.
//! options -cl-std=CL2.0
//! buffer g int[1]
//! run k(g) global 7,5,3 local 5,3,2
//! run k(g) global 37 local 37
//! run k(g) global 3 local 1
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void k(global int*g){
 uint id=get_sub_group_local_id(), n=get_sub_group_size(); uint t=get_local_linear_id(), N=get_local_size(0)*get_local_size(1)*get_local_size(2);
 CHECK(work_group_reduce_add(id==0?n:0)==N);
 CHECK(work_group_reduce_add(id==0?1:0)==get_num_sub_groups());
 CHECK(work_group_scan_exclusive_add(1)==t);
 CHECK(work_group_broadcast(t,get_local_size(0)-1,get_local_size(1)-1,get_local_size(2)-1)==N-1);
 CHECK(work_group_scan_exclusive_min((half)t)==(t?0:INFINITY));
 CHECK(sub_group_scan_exclusive_max((uchar)(id+200))==(id?id+199:0));
 CHECK(sub_group_scan_exclusive_min((short)id)==(id?0:32767));
 for(uint j=0;j<id%5;j++){
   uint m=0,c=0,pre=0; for(uint x=0;x<n;x++) if(j<x%5){m|=1<<x;c+=x; if(x<id)pre+=x;}
   CHECK(sub_group_ballot(1).x==m); CHECK(sub_group_non_uniform_reduce_add((half)id)==c);
   CHECK(sub_group_non_uniform_scan_exclusive_add((ulong)id)==pre);
   CHECK(sub_group_broadcast_first((char)id)==ctz(m));
   CHECK(sub_group_non_uniform_broadcast((long3)(id,j,1),31-clz(m)).x==31-clz(m));
   CHECK(sub_group_non_uniform_all_equal((double)j));
 }
}
